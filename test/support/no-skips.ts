/** Tests that need a feature of the kernel, which no package can add. */
const NEEDS_KERNEL = /under (bubblewrap|landlock)|falls back to Landlock|another PID namespace/;

/** A vitest reporter for CI, where a skipped test means that a program is missing and the run must fail. */
export class NoSkips {
  onTestRunEnd(modules) {
    const skipped = modules
      .filter((module) => !module.project.globalConfig.testNamePattern)
      .flatMap((module) => [...module.children.allTests("skipped")])
      .filter((test) => !NEEDS_KERNEL.test(test.fullName));
    if (skipped.length === 0) return;
    console.error(`\nUnder CI no test may be skipped. Install what these need, as .ci/run does:`);
    for (const test of skipped) console.error(`  ${test.module.relativeModuleId} > ${test.fullName}`);
    process.exitCode = 1;
  }
}

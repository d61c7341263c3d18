/** A line of text, or a table row. */
export type PdfLine = string | (string | number)[];

/** A plain PDF in Helvetica with the same bytes on every run. Each page's first line is its heading. ASCII only. */
export function pdf(pages: PdfLine[][]): string {
  const pageObjects = pages.flatMap((lines, at) => {
    const stream = lines.flatMap(drawLine).join("\n");
    return [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents ${5 + 2 * at} 0 R /Resources << /Font << /F 3 0 R >> >> >>`,
      `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
    ];
  });
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ...pageObjects,
  ];
  return pdfFile(objects);
}

/** Numbers the objects from 1, which must be the catalog. One character is one byte. */
export function pdfFile(objects: string[]): string {
  // The NUL byte makes git treat the file as binary, so that no checkout changes its line ends and offsets.
  let file = "%PDF-1.4\n%\0\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${file}${index}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
}

function drawLine(line: PdfLine, row: number): string[] {
  const cells = typeof line === "string" ? [line] : line;
  return cells.map((cell, column) => {
    const [x, y] = [56 + Math.round((column * 490) / cells.length), 780 - 24 * row];
    return `BT /F ${row === 0 ? 15 : 10} Tf ${x} ${y} Td (${String(cell).replace(/[\\()]/g, "\\$&")}) Tj ET`;
  });
}

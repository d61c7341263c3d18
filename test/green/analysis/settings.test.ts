import { expect, it } from "vitest";
import { publicText } from "../../../src/green/analysis/settings.js";

it.each([
  ["https://acme-prod.openai.azure.com/openai/deployments/x", "[private address]"],
  ["https://api.openai.com/v1", "[api.openai.com]"],
  ["http://127.0.0.1:8080/v1", "[local address]"],
  ["redis://queue.corp:6379", "[private address]"],
  ["python /home/ann/agent.py --config=/home/ann/x.yaml -m a/b", "python agent.py --config=x.yaml -m a/b"],
  ["/home/ann/bin/rival --url http://10.0.0.7/v1 {prompt}", "rival --url [private address] {prompt}"],
  ["node '/home/Ann Lee/my agent.js' -I/home/ann/lib ~/ann/x", "node 'my agent.js' -Ilib x"],
  ["/home/Ann Lee/tasks", "tasks"],
  ["C:\\Users\\ann\\model.gguf", "model.gguf"],
  ["owner/model", "owner/model"],
  ["Linux 6 x64", "Linux 6 x64"],
])("the setting %s is published as %s", (value, shown) => {
  expect(publicText(value)).toBe(shown);
});

import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { decode, decodeText } from "../../../src/core/text/decode.js";

it.each([
  ["shift_jis", "名前,年齢,住所\n佐藤,30,東京\n三木,25,大阪\n"],
  ["gbk", "姓名,年龄\n张三,30\n李四,25\n"],
  ["euc-kr", "이름,나이\n철수,30\n영희,25\n"],
  ["win1251", "город,население\nМосква,13\nКазань,1\n"],
  ["win1252", "name;Größe\nJosé;5 €\nZoë;7\n"],
  ["win1252", "café “ok” naïve"],
  ["win1252", "¿Qué año?"],
  ["win1250", "miasto;liczba\nŁódź;17\nGdańsk;9\n"],
  ["win1250", "město;počet\nPlzeň;17\nČeské Budějovice;9\n"],
  ["latin2", "Piątego września właściciel sąsiedniej łodzi wypłynął o świcie, a załoga ciągnęła sieć.\n"],
  ["win1253", "πόλη;πληθυσμός\nΑθήνα;3\n"],
  ["big5", "姓名,年齡\n張三,30\n李四,25\n"],
  ["euc-jp", "名前,年齢,住所\n佐藤,30,東京\nひらがな,25,大阪\n"],
])("a short text in %s is read without being told its encoding", (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding))).toBe(text);
});

it.each([
  ["win1251", "Москва,город Казань"],
  ["shift_jis", "東京都千代田区,支払い済みです"],
  ["win1252", "Zoë,£3.50"],
])("one line in %s decides, however much ASCII comes before it", (encoding, line) => {
  const text = `id,name,note\n${"7,Smith,paid in full\n".repeat(15_000)}9,${line}\n`;
  expect(decodeText(iconv.encode(text, encoding)).endsWith(`${line}\n`)).toBe(true);
});

it("names an encoding only when it was guessed", () => {
  const text = "město;počet\nPlzeň;17\nČeské Budějovice;9\n";
  expect(decode(iconv.encode(text, "win1250"))).toEqual({ text, guessed: "windows-1250" });
  expect(decode(iconv.encode(text, "win1250"), "cp1250")).toEqual({ text });
  expect(decode(Buffer.from(text))).toEqual({ text });
});

it("a byte order mark outranks a declared encoding, and an unknown declaration is ignored", () => {
  expect(decode(iconv.encode("\ufeffZoë", "utf16le"), "koi8-r")).toEqual({ text: "Zoë" });
  expect(decode(Buffer.from("Zoë"), "none")).toEqual({ text: "Zoë" });
});

it("reads a stated name as browsers do, and DOS code pages too", () => {
  expect(decode(iconv.encode("“£3”", "win1252"), "iso-8859-1")).toEqual({ text: "“£3”" });
  expect(decode(iconv.encode("Größe", "cp850"), "cp850")).toEqual({ text: "Größe" });
});

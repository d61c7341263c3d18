import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { decodeText } from "../../../src/core/text/decode.js";

it.each([
  ["shift_jis", "名前,年齢,住所\n佐藤,30,東京\n三木,25,大阪\n"],
  ["gbk", "姓名,年龄\n张三,30\n李四,25\n"],
  ["euc-kr", "이름,나이\n철수,30\n영희,25\n"],
  ["win1251", "город,население\nМосква,13\nКазань,1\n"],
  ["win1252", "name;Größe\nJosé;5 €\nZoë;7\n"],
  ["win1252", "café “ok” naïve"],
  ["utf16le", "name,size\nZoë,7\n"],
])("a short text in %s is read without being told its encoding", (encoding, text) => {
  expect(decodeText(iconv.encode(text, encoding))).toBe(text);
});

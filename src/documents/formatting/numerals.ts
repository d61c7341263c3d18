import { upperFirst } from "es-toolkit";
import english from "number-to-words";
import { romanize } from "romans";
import { byName } from "../sequences.js";

type Numeral = (number: number) => string;

/** After the last letter, Office doubles them: z, aa, bb. */
function alphabet(letters: string): Numeral {
  return (number) => letters.charAt((number - 1) % letters.length).repeat(Math.ceil(number / letters.length));
}

function chinese(number: number): string {
  if (number > 99) return String(number);
  const digit = (value: number): string => " 一二三四五六七八九".charAt(value).trim();
  return (number >= 20 ? digit(Math.floor(number / 10)) : "") + (number >= 10 ? "十" : "") + digit(number % 10);
}

function digits(numberingSystem: string): Numeral {
  return (number) => number.toLocaleString("en", { numberingSystem, useGrouping: false });
}

/** Unicode has these up to 20. */
function enclosed(one: string): Numeral {
  return (number) => (number <= 20 ? String.fromCharCode(one.charCodeAt(0) + number - 1) : String(number));
}

/** 15 and 16 are written 9+6 and 9+7. */
function hebrew(number: number): string {
  if (number > 499) return String(number);
  const places = [
    " קרשת"[Math.floor(number / 100)],
    " יכלמנסעפצ"[Math.floor(number / 10) % 10],
    " אבגדהוזחט"[number % 10],
  ];
  return places.join("").replaceAll(" ", "").replace(/יה$/, "טו").replace(/יו$/, "טז");
}

const latin = alphabet("abcdefghijklmnopqrstuvwxyz");
const russian = alphabet("абвгдежзиклмнопрстуфхцчшщыэюя");

const NUMERALS = byName<Numeral>({
  lowerLetter: latin,
  upperLetter: (number) => latin(number).toUpperCase(),
  lowerRoman: (number) => romanize(number).toLowerCase(),
  upperRoman: romanize,
  russianLower: russian,
  russianUpper: (number) => russian(number).toUpperCase(),
  decimalZero: (number) => String(number).padStart(2, "0"),
  "decimalEnclosedCircle decimalEnclosedCircleChinese": enclosed("①"),
  decimalEnclosedParen: enclosed("⑴"),
  decimalEnclosedFullstop: enclosed("⒈"),
  numberInDash: (number) => `- ${number} -`,
  decimalFullWidth: digits("fullwide"),
  hindiNumbers: digits("deva"),
  thaiNumbers: digits("thai"),
  ideographDigital: digits("hanidec"),
  hebrew1: hebrew,
  hebrew2: alphabet("אבגדהוזחטיכלמנסעפצקרשת"),
  arabicAlpha: alphabet("أبتثجحخدذرزسشصضطظعغفقكلمنهوي"),
  arabicAbjad: alphabet("أبجدهوزحطيكلمنسعفصقرشتثخذضظغ"),
  aiueoFullWidth: alphabet(
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
  ),
  irohaFullWidth: alphabet(
    "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス",
  ),
  chosung: alphabet("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
  ideographZodiac: alphabet("子丑寅卯辰巳午未申酉戌亥"),
  ordinal: english.toOrdinal,
  cardinalText: (number) => upperFirst(english.toWords(number)),
  ordinalText: (number) => upperFirst(english.toWordsOrdinal(number)),
  "chineseCounting chineseCountingThousand japaneseCounting taiwaneseCounting taiwaneseCountingThousand": chinese,
  ideographTraditional: alphabet("甲乙丙丁戊己庚辛壬癸"),
  ganada: alphabet("가나다라마바사아자차카타파하"),
  chicago: alphabet("*†‡§"),
});

/** A list's number in one of Word's formats. An unknown format gives digits. */
export function numeral(number: number, format: string | undefined): string {
  if (format === "none") return "";
  const isCountable = Number.isInteger(number) && number >= 1 && number < 4000;
  const write = isCountable && NUMERALS.get(format);
  return write ? write(number) : String(number);
}

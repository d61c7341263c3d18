"""Writes the benchmark's files into a folder, with facts.json: what each file says.

A fact is a list of values that must stand on one line of a reader's output, in order. All content is invented.
"""

import csv
import datetime
import json
import random
import sys
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
from openpyxl.styles import PatternFill
from pptx.util import Inches
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

folder = Path(sys.argv[1])
dice = random.Random(7)
WORDS = "harbour lantern meadow copper window letter garden winter market river stone ticket of the and in for".split()
HEAD = ["Code", "Item", "Count", "Price"]


def prose(words):
    return " ".join(dice.choices(WORDS, k=words)).capitalize() + "."


def code():
    return f"K{dice.randrange(10**6, 10**7)}"


def rows(count):
    return [[code(), dice.choice(WORDS[:12]), str(dice.randrange(1, 999)), f"{dice.randrange(99)}.{dice.randrange(1, 9)}5"] for _ in range(count)]


def sections(count):
    return [(f"Part {code()}", code(), prose(220), rows(8)) for _ in range(count)]


def facts_of(parts):
    return [fact for title, mark, _, table in parts for fact in [[title], [mark], *table]]


def workbook(path):
    book, facts = openpyxl.Workbook(), []
    for sheet in [book.active, book.create_sheet("Second")]:
        sheet.append([*HEAD, "Day"])
        for index, row in enumerate(rows(1000)):
            day = datetime.date(2024, 1, 1) + datetime.timedelta(index % 365)
            sheet.append([*row[:2], int(row[2]), float(row[3]), day])
            facts.append([*row, day.isoformat()])
            if index % 50 == 0:
                sheet.cell(index + 2, 1).fill = PatternFill("solid", fgColor="FFFF00")
                facts.append([row[0], "FFFF00"])
    book.save(path)
    return facts


def pdf(path):
    parts, styles, story = sections(12), getSampleStyleSheet(), []
    for title, mark, text, table in parts:
        grid = Table([HEAD, *table], 90, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
        story += [Paragraph(title, styles["Heading1"]), Paragraph(f"{mark} {text}", styles["Normal"]), grid, PageBreak()]
    SimpleDocTemplate(str(path)).build(story)
    return facts_of(parts)


def word(path):
    parts, document = sections(12), docx.Document()
    for title, mark, text, table in parts:
        document.add_heading(title, 1)
        document.add_paragraph(text)
        document.add_paragraph(mark, "List Bullet")
        grid = document.add_table(0, len(HEAD))
        for row in [HEAD, *table]:
            for cell, value in zip(grid.add_row().cells, row):
                cell.text = value
    document.save(path)
    return facts_of(parts)


def slides(path):
    parts, deck = sections(12), pptx.Presentation()
    for title, mark, text, table in parts:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = text[:120]
        slide.notes_slide.notes_text_frame.text = mark
        grid = slide.shapes.add_table(len(table) + 1, len(HEAD), Inches(1), Inches(3), Inches(8), Inches(4)).table
        for top, row in enumerate([HEAD, *table]):
            for left, value in enumerate(row):
                grid.cell(top, left).text = value
    deck.save(path)
    return facts_of(parts)


def page(path):
    parts, html = sections(60), "<!doctype html><title>Ledger</title>"
    for title, mark, text, table in parts:
        lines = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in [HEAD, *table])
        html += f'<h2>{title}</h2><p><a href="https://example.org/">{mark}</a> {text}</p><table>{lines}</table>'
    path.write_text(html)
    return facts_of(parts)


def delimited(path):
    table = rows(1000)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEAD, *table])
    return table


def records(path):
    table = rows(500)
    path.write_text("[\n" + ",\n".join(json.dumps(dict(zip(HEAD, row))) for row in table) + "\n]")
    return table


def notes(path):
    marks = [code() for _ in range(100)]
    path.write_text("\n".join(f"{mark} café {prose(40)}" for mark in marks), encoding="utf-8")
    return [[mark, "café"] for mark in marks]


def archive(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in ["stock.csv", "notes.txt", "deck.pptx"]:
            packed.write(folder / name, name)
    return facts["stock.csv"] + facts["notes.txt"] + facts["deck.pptx"]


def large_workbook(path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    sheet.append([*HEAD, "Day", "Town", "Weight", "Shelf", "Batch", "Note"])
    for index, row in enumerate(rows(100_000)):
        day = datetime.date(2024, 1, 1) + datetime.timedelta(index % 365)
        sheet.append([*row[:2], int(row[2]), float(row[3]), day, dice.choice(WORDS), dice.random(), index % 40, index, prose(3)])
    book.save(path)


def large_pdf(path):
    pages = Canvas(str(path))
    for _ in range(500):
        for line in range(50):
            pages.drawString(50, 790 - line * 15, prose(13))
        pages.showPage()
    pages.save()


writers = {
    "stock.xlsx": workbook,
    "report.pdf": pdf,
    "report.docx": word,
    "deck.pptx": slides,
    "ledger.html": page,
    "stock.csv": delimited,
    "stock.json": records,
    "notes.txt": notes,
    "bundle.zip": archive,
}
folder.mkdir(parents=True, exist_ok=True)
facts = {}
for name, write in writers.items():
    facts[name] = write(folder / name)
large_workbook(folder / "large.xlsx")
large_pdf(folder / "large.pdf")
(folder / "facts.json").write_text(json.dumps(facts))

"""Writes this folder's attachments from data.json, from which tasks/50-files.ts computes the answers.

Needs LibreOffice, espeak-ng, ffmpeg and: pip install openpyxl python-docx python-pptx reportlab pillow
Usage: python make.py
"""

import datetime
import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
from openpyxl.styles import PatternFill
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

HERE = Path(__file__).resolve().parent
SCRATCH = Path(tempfile.mkdtemp())
data = json.loads((HERE / "data.json").read_text())


def run(*command):
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def save_through_libreoffice(book, name):
    source = SCRATCH / Path(name).with_suffix(".xlsx")
    book.save(source)
    profile = f"-env:UserInstallation=file://{SCRATCH}/profile"
    run("soffice", profile, "--headless", "--convert-to", Path(name).suffix[1:], "--outdir", HERE, source)


def sign(lines, size, mode="L"):
    image = Image.new(mode, size, "white")
    ImageDraw.Draw(image).multiline_text((40, 40), "\n".join(lines), "black", ImageFont.load_default(36), spacing=22)
    return image


def speech(text):
    run("espeak-ng", "-v", "en-us", "-s", "135", "-w", SCRATCH / "speech.wav", text)
    return SCRATCH / "speech.wav"


def sheets():
    book = workbook({"Allotments": []})
    for top, row in enumerate(data["allotments"], 1):
        for left, mark in enumerate(row, 1):
            if mark != ".":
                colour = {"G": "00B050", "Y": "FFFF00", "B": "0070C0"}[mark]
                book.active.cell(top, left).fill = PatternFill("solid", fgColor=colour)
    book.save(HERE / "allotments.xlsx")
    hire = {month: [["Item", "Hires", "Price"], *rows] for month, rows in data["hire"].items()}
    save_through_libreoffice(workbook(hire), "hire.ods")
    loans = [[name, *map(datetime.date.fromisoformat, days)] for name, *days in data["loans"]]
    save_through_libreoffice(workbook({"Loans": [["Borrower", "Out", "Back"], *loans]}), "loans.xls")


def pdfs():
    styles, terms = getSampleStyleSheet(), data["cabinTerms"]
    table = Table([["Cabin", "Sleeps", "Pets", "Per night"], *data["cabins"]], 90, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])
    text = f"Cleaning costs {terms['cleaning']} a stay. Each pet costs {terms['perPet']} a night. Prices are in euros."
    story = [Paragraph("Lakeside cabins", styles["Title"]), table, PageBreak(), Paragraph("Terms", styles["Title"]), Paragraph(text)]
    SimpleDocTemplate(str(HERE / "cabins.pdf")).build(story)
    lines = [f"{item}: {count} at {price} euros each" for item, count, price in data["receipt"]]
    sign(["Hardware store", *lines], (900, 500), "1").save(HERE / "receipt.pdf", resolution=150)


def office():
    rota, document = data["rota"], docx.Document()
    document.add_heading("Library volunteers", 1)
    for name in rota["staff"]:
        document.add_paragraph(name, "List Bullet")
    document.add_heading("This week", 2)
    table = document.add_table(0, 3)
    for row in [["Day", "Desk", "Shelves"], *rota["shifts"]]:
        for cell, text in zip(table.add_row().cells, row):
            cell.text = text
    document.add_heading("Late change", 2)
    document.add_paragraph("On {0}, {2} stands in for {1}.".format(*rota["swap"]))
    document.save(HERE / "rota.docx")

    deck = pptx.Presentation()
    for name, kilometres, by_bus in data["stages"]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"To the {name}"
        slide.placeholders[1].text = f"{kilometres} km"
        slide.notes_slide.notes_text_frame.text = "We take the bus for this stage." if by_bus else "We walk this stage."
    deck.save(HERE / "walk.pptx")


def archive():
    workbook({"Prices": [["Part", "Price"], *data["prices"]]}).save(SCRATCH / "prices.xlsx")
    with zipfile.ZipFile(HERE / "parts.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(SCRATCH / "prices.xlsx", "catalogue/prices.xlsx")
        lines = "".join(f'  <line part="{part}" quantity="{quantity}"/>\n' for part, quantity in data["orders"])
        packed.writestr("order.xml", f"<order>\n{lines}</order>\n")


def media():
    parking = data["parking"]
    lines = ["First hour: {firstHour} euros", "Each further hour: {furtherHour} euros", "After 6 pm: {evening} euros in all"]
    sign(["Car park", *(line.format(**parking) for line in lines)], (640, 320)).save(HERE / "parking.png")
    said = "Hello. For the party we need {tables} tables. Every table must have {glassesEach} glasses. Please also bring {spare} extra glasses."
    run("ffmpeg", "-y", "-i", speech(said.format(**data["voicemail"])), "-b:a", "32k", HERE / "voicemail.mp3")
    for index, (colour, number) in enumerate(data["boxes"]):
        sign([f"{colour} box", f"{number} coins"], (400, 200)).save(SCRATCH / f"frame{index}.png")
    sound = speech("Take the {0} box, and then take the {1} box.".format(*data["spokenBoxes"]))
    frames = ["-framerate", "0.5", "-i", SCRATCH / "frame%d.png"]
    run("ffmpeg", "-y", *frames, "-i", sound, "-r", "4", "-pix_fmt", "yuv420p", "-b:a", "32k", HERE / "boxes.mp4")


for make in [sheets, pdfs, office, archive, media]:
    make()

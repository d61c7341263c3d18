"""Writes an invented annual report of 200 pages, each with about as much prose and table as a real one has."""

import random
import sys

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

dice = random.Random(7)
WORDS = ["revenue", "lease", "segment", "company", "fiscal", "increase", "compared", "primarily", "interest", "assets", "of", "the", "and", "in", "for", "to"]
STYLE = ParagraphStyle("body", fontSize=8, leading=9.5, spaceAfter=5)

story = []
for page in range(1, 201):
    story += [Paragraph(" ".join(dice.choices(WORDS, k=130)).capitalize() + ".", STYLE) for _ in range(5)]
    labels = [" ".join(dice.choices(WORDS, k=3)).capitalize() for _ in range(12)]
    labels += ["Net cash from operating activities"] * (page % 25 == 0)
    rows = [[label, *(f"{dice.randrange(99_999):,}" for _ in range(3))] for label in labels]
    style = [("FONTSIZE", (0, 0), (-1, -1), 8), ("ALIGN", (1, 0), (-1, -1), "RIGHT")]
    story += [Table([["(Millions)", 2023, 2022, 2021], *rows], [220, 70, 70, 70], 12, style=style), PageBreak()]
SimpleDocTemplate(sys.argv[1]).build(story)

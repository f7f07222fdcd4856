"""A paper as a Word file."""

import io
import re
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from creditbench.app.report.drawing import CHART_INCHES
from creditbench.app.report.paper import Chart, Paper, Table

_PAGE_MM, _MARGIN_MM = (210, 297), 17
_INK, _GREY = RGBColor(0x14, 0x3A, 0x5C), RGBColor(0x59, 0x62, 0x6C)
_WORD_STYLES = {"heading": "Heading 2", "appendix": "Heading 1", "plain": "Normal", "bullet": "List Bullet"}
# Each style's size in points, space before and after it, and colour.
_LOOKS = {
    "Normal": (9.5, 0, 4, None),
    "Title": (18, 0, 2, _INK),
    "Heading 1": (14, 16, 4, _INK),
    "Heading 2": (11.5, 9, 3, _INK),
    "Caption": (8.5, 5, 2, _GREY),
    "muted": (8.5, 2, 4, _GREY),
    "callout": (11, 2, 4, None),
    "code": (7.5, 0, 3, None),
    "cell": (8, 1, 1, None),
}
_ROWS_KEPT_TOGETHER = 14


def word_file(paper: Paper) -> bytes:
    """The paper as a Word file on A4, with page numbers."""
    document = docx.Document()
    _set_up(document, paper)
    document.add_paragraph(_writable(paper.title), "Title")
    document.add_paragraph(_writable(paper.subtitle), "muted")
    for block in paper.blocks:
        if isinstance(block, Table):
            _add_table(document, block)
        elif isinstance(block, Chart):
            picture = document.add_picture(io.BytesIO(block.png()), width=Inches(CHART_INCHES))
            picture._inline.docPr.set("descr", block.description)
        else:
            paragraph = document.add_paragraph(_writable(block.words), _WORD_STYLES.get(block.style, block.style))
            paragraph.paragraph_format.page_break_before = block.opens_a_page
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _writable(text: str) -> str:
    """XML has no place for control characters."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "?", text)


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_up(document: Any, paper: Paper) -> None:
    properties = document.core_properties
    properties.title, properties.author, properties.comments = _writable(paper.title)[:255], "Creditbench", ""
    section = document.sections[0]
    section.page_width, section.page_height = map(Mm, _PAGE_MM)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(_MARGIN_MM)
    section.footer_distance = Mm(8)
    for name, (size, before, after, colour) in _LOOKS.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
        font, spacing = document.styles[name].font, document.styles[name].paragraph_format
        font.name, font.size, font.color.rgb = "Consolas" if name == "code" else "Calibri", Pt(size), colour
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    document.styles["callout"].font.bold = True
    document.styles["Caption"].paragraph_format.keep_with_next = True
    footer = section.footer.paragraphs[0]
    footer.style, footer.text = "muted", f"{_writable(paper.title)}, page "
    footer._p.append(_element("fldSimple", instr="PAGE"))


def _add_table(document: Any, table: Table) -> None:
    document.add_paragraph(_writable(table.caption), "Caption")
    lines = [table.titles, *table.rows]
    grid = document.add_table(len(lines), len(table.titles), "Light List Accent 1")
    grid.autofit = False
    widths, style = _widths(lines), document.styles["cell"].style_id
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = width
    for place, (row, line) in enumerate(zip(grid.rows, lines, strict=True)):
        row._tr.get_or_add_trPr().append(_element("cantSplit" if place else "tblHeader"))
        is_tied = place < len(lines) - 1 and (len(lines) <= _ROWS_KEPT_TOGETHER or place < 2)
        for cell, words, width in zip(row.cells, line, widths, strict=True):
            paragraph, cell.width = cell.paragraphs[0], width
            # By its id, because looking a style up by name for each cell takes most of the time.
            paragraph._p.style = style
            paragraph.add_run(_writable(words)).bold = not place
            paragraph.paragraph_format.keep_with_next = is_tied
    document.add_paragraph(style="cell").paragraph_format.line_spacing = Pt(3)


def _widths(lines: list[list[str]]) -> list[Mm]:
    """Each column gets room for its longest word, and the rest goes by the length of its texts."""
    columns = list(zip(*lines, strict=True))
    longest_word = np.array(
        [min(max(len(w) for text in column for w in text.split(" ")), 24) + 4 for column in columns]
    )
    longest_text = np.array([min(max(map(len, column[1:])), 90) for column in columns])
    shares = np.maximum(longest_word, 0.6 * longest_text + 0.4 * longest_word + 3)
    return [Mm(share) for share in shares / shares.sum() * (_PAGE_MM[0] - 2 * _MARGIN_MM)]

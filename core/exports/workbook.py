"""A card as a workbook of live formulas, in which a loan officer types an applicant."""

import io
from datetime import date
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from creditbench.exports.cases import Case
from creditbench.exports.formulas import LISTS, ROW, Formulas
from creditbench.exports.program import Program
from creditbench.lending.decisions import CODE_COLUMNS, REASON_COLUMNS
from creditbench.lending.version import PD_TOLERANCE
from creditbench.models.inputs import InputRules
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.values.numbers import format_number

FORM, CASES, _WORKINGS = "Applicant", "Test cases", "Workings"
# Each case is a row of formulas that a laptop must work out when the file opens.
MOST_CASES = 400
_FORM_ROW = 2
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 15},
    "note": {"font_color": "#59626C"},
    "head": {"bold": True, "bottom": 1, "bg_color": "#E8EEF4"},
    "label": {"shrink": True},
    "result": {"bold": True, "align": "left"},
    "pd": {"bold": True, "align": "left", "num_format": "0.00%"},
    "money": {"bold": True, "align": "left", "num_format": "#,##0.00"},
    "points": {"align": "center"},
    "date": {"num_format": "yyyy-mm-dd"},
}
_OFFER = {"rate": "Yearly rate", "limit": "Limit", "amount_offered": "Amount offered", "expected_loss": "Expected loss"}
_TYPED_IN = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#C9CED4", "locked": False, "align": "left"}


def workbook(program: Program, rules: InputRules, cases: list[Case]) -> bytes:
    """Write the sheets Applicant, Card, Test cases, Workings and Lists. Only the applicant's cells are unlocked."""
    return _Workbook(program, rules).written(cases)


class _Workbook:
    def __init__(self, program: Program, rules: InputRules) -> None:
        assert program.card
        self._program, self._rules, self._card, self._formulas = program, rules, program.card, Formulas(program)
        self._file = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"strings_to_formulas": False, "strings_to_urls": False})
        self._styles = {name: self._book.add_format(style) for name, style in _STYLES.items()}
        is_whole = all(points % 1 == 0 for factor in self._card.factors for points in factor.points)
        self._points_format = "0" if is_whole else "0.0"
        self._styles["points"].set_num_format(self._points_format)
        self._styles["result"].set_num_format(self._points_format)

    def written(self, cases: list[Case]) -> bytes:
        sheets = [self._book.add_worksheet(name) for name in (FORM, "Card", CASES, _WORKINGS, LISTS)]
        form, card, tests, workings, lists = sheets
        typed_in = self._write_form(form, len(cases))
        self._write_card(card)
        self._write_cases(tests, cases)
        self._write_workings(workings, typed_in, len(cases))
        for place, items in enumerate(self._formulas.lists):
            for row, item in enumerate(items):
                _write(lists, row, place, item)
        for sheet in sheets:
            sheet.protect(options={"format_columns": True, "format_rows": True})
            sheet.set_paper(9)
        for sheet in (form, card):
            sheet.hide_gridlines(2)
            sheet.fit_to_pages(1, 0)
        workings.hide()
        lists.hide()
        self._book.close()
        return self._file.getvalue()

    def _result(self, output: str, row: int = _FORM_ROW) -> str:
        return f"{_WORKINGS}!{self._formulas.columns[self._program.outputs[output].value]}{row}"

    def _write_form(self, sheet: Any, cases: int) -> list[str]:
        """It returns the formulas by which the workings read the cells that are typed in."""
        styles = self._styles
        for place, width in enumerate((38, 44, 9, 34)):
            sheet.set_column(place, place, width)
        sheet.write_string(0, 0, f"Creditbench model {self._program.name}", styles["title"])
        advice = "Type the applicant into the yellow cells. Leave a cell empty for a blank."
        sheet.write_string(1, 0, advice, styles["note"])
        if notices := self._program.notices:
            sheet.write_string(2, 0, " ".join(map(str, notices)), styles["note"])
        results = {"Decision": "decision", "PD": "pd", "Grade": "grade", "Total points": "score", "Flag": "flag"}
        for row, (label, output) in enumerate(results.items(), 3):
            sheet.write_string(row, 0, label, styles["label"])
            _live(sheet, row, 1, self._result(output), styles["pd" if output == "pd" else "result"])
        for number, (words, code) in enumerate(zip(REASON_COLUMNS, CODE_COLUMNS, strict=True)):
            sheet.write_string(8 + number, 0, f"Reason {number + 1}", styles["label"])
            _live(sheet, 8 + number, 1, f'TRIM({self._result(code)}&" "&{self._result(words)})')
        head = self._write_offer(sheet, 13)
        sheet.write_row(head, 0, ["Column", "Applicant", "Points", "Usual values"], styles["head"])
        factors = {factor.name: place for place, factor in enumerate(self._card.factors, 1)}
        asked = self._program.inputs
        derived = [self._rules.column(name) for name in factors if self._rules.column(name).term]
        typed_in = []
        for row, column in enumerate([*asked, *derived], head + 1):
            sheet.write_string(row, 0, column.label, styles["label"])
            if column.term:
                cell = f"{self._formulas.columns[self._program.values[column.name].value]}{_FORM_ROW}"
                _live(sheet, row, 1, f"{_WORKINGS}!{cell}", self._book.add_format({"align": "left"}))
            else:
                typed_in.append(self._write_input(sheet, row, column))
            if column.name in factors:
                _live(sheet, row, 2, self._result(f"points_{factors[column.name]}"), styles["points"])
        end = head + 1 + len(asked) + len(derived)
        sheet.write_string(end, 0, "Base points", styles["label"])
        sheet.write_number(end, 2, self._card.base, styles["points"])
        agreeing = f"COUNTIF('{CASES}'!A2:A{cases + 1},\"yes\")"
        tally = f'{agreeing}&" of {cases} synthetic test cases agree with Creditbench."'
        _live(sheet, end + 2, 0, tally, styles["note"])
        return typed_in

    def _write_offer(self, sheet: Any, first_row: int) -> int:
        """It returns the row at which the form goes on."""
        if not _OFFER.keys() <= self._program.outputs.keys():
            return first_row
        for row, (output, label) in enumerate(_OFFER.items(), first_row):
            sheet.write_string(row, 0, label, self._styles["label"])
            _live(sheet, row, 1, self._result(output), self._styles["pd" if output == "rate" else "money"])
        return first_row + len(_OFFER) + 1

    def _write_input(self, sheet: Any, row: int, column: Column) -> str:
        cell, seen = f"{FORM}!{xl_rowcol_to_cell(row, 1)}", self._rules.seen[column.name]
        # A category's cell is text, or a code such as 007 or 1-5 would be changed as it is typed.
        number_format = {"number": "General", "date": "yyyy-mm-dd"}.get(column.kind, "@")
        value = cell
        if column.six_digits in ("yymmdd", "ddmmyy"):
            # In a date's cell, 050103 would be taken for a day in 2037. As a text, it is referred.
            number_format, value = "@", f'IF(MID({cell},5,1)="-",IFERROR(DATEVALUE({cell}),{cell}),{cell}&"")'
            sheet.write_string(row, 3, "such as 2024-12-31", self._styles["note"])
        if column.written_unit == "%":
            number_format, value = "0.00%", f"IF(ISNUMBER({cell}),ROUND({cell}*100,10),{cell})"
        sheet.write_blank(row, 1, None, self._book.add_format(_TYPED_IN | {"num_format": number_format}))
        if seen.levels:
            choices = self._formulas.listed(sorted(seen.levels))
            sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={choices}", "show_error": False})
            sheet.write_string(row, 3, "choose from the list", self._styles["note"])
        elif seen.usual:
            low, _, high = map(format_number, seen.usual)
            sheet.write_string(row, 3, f"{low} to {high} {column.unit or column.written_unit}", self._styles["note"])
        return f'IF({cell}="","",{value})'

    def _write_card(self, sheet: Any) -> None:
        for place, width in enumerate((38, 80, 9)):
            sheet.set_column(place, place, width)
        sheet.write_row(0, 0, ["Factor", "Bin", "Points"], self._styles["head"])
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        for row, line in enumerate(self._card.table(briefly=self._points_format == "0").itertuples(), 1):
            sheet.write_string(row, 0, line.factor, self._styles["label"])
            sheet.write_string(row, 1, line.bin, self._styles["label"])
            sheet.write_number(row, 2, line.points, self._styles["points"])

    def _write_cases(self, sheet: Any, cases: list[Case]) -> None:
        inputs = self._program.inputs
        titles = ["Agrees", "PD here", "Creditbench's PD", "Decision here", "Creditbench's decision"]
        offered = [output for output in _OFFER if output in self._program.outputs]
        of_offers = [f"{_OFFER[output]} {where}" for output in offered for where in ("here", "in Creditbench")]
        self._write_titles(sheet, titles + [column.name for column in inputs] + of_offers)
        sheet.set_column(0, len(titles) + len(inputs) + len(of_offers), 24, self._book.add_format({"align": "left"}))
        sheet.repeat_rows(0)
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for row, case in enumerate(cases, 1):
            line, workings_row = row + 1, _FORM_ROW + row
            tests = [f"ABS(B{line}-C{line})<={PD_TOLERANCE:f}", f"D{line}=E{line}"]
            for number, output in enumerate(offered):
                tests.append(self._write_pair(sheet, row, len(titles) + len(inputs) + 2 * number, output, case))
            _live(sheet, row, 0, f'IF(IFERROR(AND({",".join(tests)}),0),"yes","NO")')
            _live(sheet, row, 1, self._result("pd", workings_row))
            sheet.write_number(row, 2, case.expected["pd"])
            _live(sheet, row, 3, self._result("decision", workings_row))
            sheet.write_string(row, 4, case.expected["decision"])
            for place, column in enumerate(inputs, len(titles)):
                value = case.applicant[column.name]
                if column.kind == "date" and value:
                    sheet.write_datetime(row, place, date.fromisoformat(value), self._styles["date"])
                else:
                    _write(sheet, row, place, value)

    def _write_pair(self, sheet: Any, row: int, place: int, output: str, case: Case) -> str:
        """Write a figure of the offer beside Creditbench's, and return the test of whether they agree."""
        here, expected = xl_rowcol_to_cell(row, place), xl_rowcol_to_cell(row, place + 1)
        _live(sheet, row, place, self._result(output, _FORM_ROW + row))
        _write(sheet, row, place + 1, case.expected[output])
        return f'IF({expected}="",{here}="",ABS({here}-{expected})<={PD_TOLERANCE:f}*{expected})'

    def _write_titles(self, sheet: Any, titles: list[str]) -> None:
        for place, title in enumerate(titles):
            sheet.write_string(0, place, title, self._styles["head"])

    def _write_workings(self, sheet: Any, typed_in: list[str], cases: int) -> None:
        """The applicant's row, and then one for each test case."""
        titles = [column.name for column in self._program.inputs]
        titles += [f"{step.name} {step.about}".strip() for step in self._program.steps]
        self._write_titles(sheet, titles)
        for row in range(1, cases + 2):
            cells = [f"'{CASES}'!{xl_col_to_name(5 + place)}{row}" for place in range(len(typed_in))]
            read = typed_in if row == 1 else [f'IF({cell}="","",{cell})' for cell in cells]
            steps = [formula.replace(ROW, str(row + 1)) for formula in self._formulas.of_steps]
            for place, formula in enumerate(read + steps):
                _live(sheet, row, place, formula)


def _live(sheet: Any, row: int, column: int, formula: str, style: Any = None) -> None:
    """With no stored result, so that whatever opens the file must work it out."""
    sheet.write_formula(row, column, formula, style, "")


def _write(sheet: Any, row: int, column: int, value: float | str | None) -> None:
    if isinstance(value, str):
        sheet.write_string(row, column, value)
    elif value is not None:
        sheet.write_number(row, column, value)

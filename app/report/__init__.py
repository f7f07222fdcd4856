"""The committee's papers: the validation report and the monitoring pack, as HTML, Word or a workbook."""

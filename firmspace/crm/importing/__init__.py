"""From a spreadsheet to records.

`text_file` and `workbook` give rows, `table` finds the header and keeps the records in a `spool`,
and `columns` says what each column holds. `survey` then settles how each column spells its
`numbers` and `dates`. Only after that does `run` go through the rows again: `reading` turns them
into values, `planning` finds the records they mean, and `writing` stores them.
"""

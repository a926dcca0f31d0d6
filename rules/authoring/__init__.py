"""Writing rules, whether in the admin or through the API.

service         checks and saves a rule, and makes its version
trigger_params  the parameters of dates, idle deals and sequences
chains          rules that follow one another
proofreading    placeholders and fields that would stay empty
cautions        what is allowed, and probably not meant
preview         a rule's situation on a real deal
waiting         what a change means for the waiting jobs
recipes         ready-made rules
copying         duplicates, and restoring a version
references      the rows that a rule names, by id and by name
exporting, rule_file, importing    rules as a file, and back
"""

"""A stored result as a PDF. Arguments: its JSON file, and `full` or `plain` (with no charts)."""

import re
import sys
from pathlib import Path

from monitor.report import html, pdf
from monitor.result import Evaluation

result, form = Path(sys.argv[1]), sys.argv[2]
evaluation, page = Evaluation.model_validate_json(result.read_text()), result.with_suffix(".html")
if form == "prepare":
    page.write_text(re.sub(r"<svg.*?</svg>|<img[^>]*>", "", html.document(evaluation), flags=re.S))
elif form == "plain":  # WeasyPrint alone, with no template and no fitting of page one
    pdf.Press().archival(evaluation, lambda _evaluation: page.read_text(), result.name)
else:
    pdf.render(evaluation)

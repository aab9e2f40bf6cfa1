"""A stored result as a PDF. Arguments: its JSON file, and `full` or `plain` (with no charts)."""

import re
import sys
from pathlib import Path

from monitor.report import html, pdf
from monitor.result import Evaluation

if sys.argv[2] == "plain":
    page = Path(sys.argv[1]).with_suffix(".html").read_text()
    html.document = lambda *_, **__: page
evaluation = Evaluation.model_validate_json(Path(sys.argv[1]).read_text())
if sys.argv[2] == "prepare":
    plain = re.sub(r"<svg.*?</svg>|<img[^>]*>", "", html.document(evaluation), flags=re.S)
    Path(sys.argv[1]).with_suffix(".html").write_text(plain)
else:
    pdf.render(evaluation)

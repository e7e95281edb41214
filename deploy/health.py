"""The container's health check: `python health.py PORT` fails, and says why, unless the station's /health is fine."""

import json
import os
import sys
from http.client import HTTPConnection

station = HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=10)
bearer = f"Bearer {os.environ.get('SMOKE_DATA_SECRET')}".encode()
try:
    station.request("GET", "/health", headers={"Authorization": bearer})
    answer = station.getresponse()
except OSError as error:
    sys.exit(f"The station does not answer: {error}")
if answer.status == 503:
    report = json.load(answer)
    sys.exit(" ".join([*report["troubles"], *(f"{name} is not watched." for name in report["unwatched"])]))
if answer.status != 200:
    sys.exit(f"/health answers with status {answer.status}. SMOKE_DATA_SECRET must hold the page's secret.")

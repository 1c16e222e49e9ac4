"""Reading a report as a browser would."""

import json
import re
from html.parser import HTMLParser


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def explorer_data(report):
    page = report.read_text("utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])

"""The HTML report, as Chromium lays it out."""

import json
import re
import subprocess

from onnx_format.models import floats, parse
from support.cli import output_of

NAME = "/model/backbone/stages.3/blocks.11/" + "a_module_with_a_long_name." * 6
MEASURE = """<script>
const cells = [...document.querySelectorAll("td")].filter(td => td.textContent.includes("/model/"));
document.title = JSON.stringify({
    width: innerWidth,
    names: cells.map(td => td.getBoundingClientRect().right),
    hidden: [document.documentElement, ...document.querySelectorAll(".scroll")]
        .map(box => box.scrollWidth - box.clientWidth),
    text: document.querySelector("p").innerText,
});
</script>"""


def test_names_show_without_scrolling(tmp_path):
    model = parse(
        "g (float[1, 32, 112, 112] x) => (y) { a = Conv(x, w) b = Add(a, x) y = Sigmoid(b) }",
        w=floats(32, 32, 1, 1),
    )
    for node in model.graph.node:
        node.name = NAME + node.op_type
    path, page = tmp_path / "model.onnx", tmp_path / "report.html"
    path.write_bytes(model.SerializeToString())
    output_of("bench", path, "--seconds", 0.01, "--report", page)
    page.write_text(page.read_text() + MEASURE)
    flags = (
        "--headless",
        "--no-sandbox",
        "--window-size=1200,900",
        "--disable-background-networking",
    )
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", page]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    found = json.loads(re.findall("<title>(.*)</title>", shown)[0])
    assert found["width"] == 1200
    assert found["names"]
    assert max(found["names"]) <= 1200
    assert not any(found["hidden"])
    assert re.search(r"Processor: \w+, \w", found["text"])

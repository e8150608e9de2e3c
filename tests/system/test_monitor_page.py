"""The status page in a real browser."""

import pytest

from harness import eventually
from harness.browser import browser

TOKEN = "a-token-of-enough-letters"
MARKUP = "<img src=x onerror=document.title=1>"

# The lowest contrast of any text with the card behind it, as WCAG defines it.
CONTRAST = """
const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
  .map((c) => (c / 255 <= 0.04045 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4))
  .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
const card = light(getComputedStyle(document.querySelector("section")).backgroundColor);
return [card, Math.min(...[...document.querySelectorAll("main *")].map((node) => {
  const style = getComputedStyle(node);
  const text = light(node.tagName === "text" ? style.fill : style.color);
  return Math.max(text / card, card / text);
}))];
"""

# Adds an alert to each status. Unlike a target's stream, a source's has no figure for its lag.
LAGGING_SOURCE = """
const fetchPlainly = fetch;
fetch = async (path, options) => {
  const answer = await fetchPlainly(path, options);
  if (path !== "status") return answer;
  const status = await answer.json();
  status.alerts.push({ kind: "lag", subject: "shop/main", message: "it has not caught up" });
  return Response.json(status);
};
"""


@pytest.fixture
def page(tmp_path):
    with browser(tmp_path / "profile") as opened:
        yield opened


def tone_of(page, name):
    return page.script(f"return document.querySelector('[data-node={name}]')?.classList[0]")


def log_in(page, token):
    page.wait_for("#login", "http_token")
    field = page.driver.find_element("id", "token")
    field.clear()
    field.send_keys(token + "\n")


def test_the_page_tells_the_truth_on_any_screen(rowcast, source, target, page):
    hub = rowcast.hub
    hub.configure(http_token=TOKEN)
    branch = rowcast.add_target("branch")
    rowcast.both(f'create table "{MARKUP}" (id text primary key, n int)')
    source.sql("create table t (id int primary key)")
    target.sql(f'alter table "{MARKUP}" add constraint positive check (n > 0)')
    source.sql(f"""insert into "{MARKUP}" values ('{MARKUP}', 0)""")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into t select generate_series(1, 1000)")
    rowcast.settle()
    rowcast.cli("verify", "--all-targets", status=None)

    origin = f"http://127.0.0.1:{hub.http_port}/"
    page.driver.get(origin)
    log_in(page, "wrong")
    page.wait_for("#refused", "refuses")
    assert page.text("main") == ""
    log_in(page, TOKEN)
    page.wait_for("#parked", f"id={MARKUP}")
    page.complaints()
    assert "positive" in page.text("#parked")
    assert MARKUP in page.text("#tables") and "1 parked" in page.text("#verified")
    assert "verify" in page.text("#jobs")
    page.wait_for("#plans", "shop:public.t at mart")
    page.wait_for("#rate", "branch")
    assert [tone_of(page, n) for n in ("shop", "hub", "mart", "branch")] == [
        "good",
        "good",
        "warn",
        "good",
    ]

    branch.stop()
    rowcast.cli("shake", "t", "--target", "branch", "--detach")
    eventually(lambda: tone_of(page, "branch") == "bad")
    page.wait_for("#attention", "check that rowcast-target runs")
    page.wait_for("#jobs", "running")

    for width, scheme in [(1280, "light"), (360, "dark")]:
        page.emulate(width, scheme)
        eventually(lambda w=width: page.script("return document.documentElement.scrollWidth") == w)
        card, contrast = page.script(CONTRAST)
        assert (card > 0.5) == (scheme == "light") and contrast >= 4.5
    assert page.script("return document.images.length") == 0
    asked = page.script("return performance.getEntriesByType('resource').map((r) => r.name)")
    assert asked and all(url.startswith(origin) for url in asked)
    assert page.complaints() == []

    page.script(LAGGING_SOURCE)
    page.wait_for("[data-node=shop]", "lag")
    assert "NaN" not in page.text("[data-node=shop]")

    hub.stop()
    page.wait_for("#outage", "What you see is old")
    assert page.text("#health") == "no status"

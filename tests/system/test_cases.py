"""The stories in tests/cases."""

import pytest

from harness import ROOT
from harness.cases import Story


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        given = metafunc.config.getoption("case")
        cases = [given] if given else sorted((ROOT / "tests/cases").glob("*.sql"))
        metafunc.parametrize("case", cases, ids=lambda path: path.stem)


def test_case(rowcast, case):
    script = case.read_bytes().decode()
    if "provider = icu" in script and not rowcast.cluster.has_icu:
        pytest.skip("this server was built without ICU")
    story = Story(rowcast)
    story.play(script)
    story.finish()
    story.verify()


@pytest.mark.parametrize(
    ("here", "there", "text"),
    [
        ("LATIN1", "UTF8", "größe"),
        ("UTF8", "WIN1252", "größe €"),
        ("EUC_JP", "EUC_JP", "表示"),
        ("SQL_ASCII", "UTF8", "größe"),
    ],
)
def test_names_keys_and_values_cross_encodings(rowcast, here, there, text):
    story = Story(rowcast, rowcast.new_database(here), rowcast.new_database(there))
    story.play(f"""
-- source
create table "{text}" ("{text}" text primary key, list text[]);
insert into "{text}" values ('{text} 1', '{{{text}}}'), ('{text} 2', null);
-- start
-- source
update "{text}" set "{text}" = '{text} 3' where list is not null;
""")
    story.finish()
    story.verify()
    assert story.target.column(f'select "{text}" from "{text}" order by 1') == [
        f"{text} 2",
        f"{text} 3",
    ]

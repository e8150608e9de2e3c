"""Every type that a column can have, with the values that are most easily mangled."""

from dataclasses import dataclass

from harness.database import quote_literal

USER_TYPES = """
create type mood as enum ('ok', 'so, "so"', 'NULL', ' ');
create domain amount as numeric(12, 3) check (value <> 7);
create domain label as text;
create domain moods as mood[];
create type pair as (n int, note text);
create type "Nest.ed" as (pair pair, "the moods" moods, at timestamptz);
create type floatrange as range (subtype = float8);
"""


@dataclass(frozen=True)
class Type:
    name: str
    samples: tuple = ()  # as SQL
    nth: str = ""  # SQL for a value that differs for each integer {n}; keys need it

    def sample(self, random):
        return f"{random.choice(self.samples)}::{self.name}"

    def value(self, n):
        return f"({self.nth.replace('{n}', f'({n})')})::{self.name}"

    def array(self):
        items = [f"{sample}::{self.name}" for sample in self.samples]
        return Type(
            f"{self.name}[]",
            (
                "'{}'",
                "'{NULL}'",
                f"array[{', '.join(items)}, null]",
                f"array_fill({items[0]}, '{{2,1}}', '{{0,-3}}')",
            ),
        )


def _type(name, *samples, nth=""):
    return Type(name, tuple(map(quote_literal, samples)), nth)


_TEXTS = ("", " ", "NULL", "\\N", "a\tb\r\n\\.\n", "'\"{,}()", "größe 😀", "\x01\b\f\v\x7f", "b  ")
_INSTANTS = (
    "infinity",
    "-infinity",
    "0044-03-15 12:00:00.000001 BC",
    "294276-12-31 23:59:59.999999",
)
_STEP = "interval '1 day 0.000001 s' * {n}"

INTEGER = _type("integer", "0", "-2147483648", "2147483647", nth="{n}")
BIGINT = _type("bigint", "9007199254740993", "-9223372036854775808", nth="{n} + 9007199254740992")
TEXT = _type("text", *_TEXTS, nth="E'k\\t''\\\\,\"é' || {n}")

_SCALARS = [
    INTEGER,
    BIGINT,
    TEXT,
    _type("smallint", "-32768", "32767", nth="{n}"),
    _type("boolean", "t", "f"),
    _type("numeric", "NaN", "1.10", "1.1", "1e-40", "9" * 60 + ".000000001", nth="{n} * 0.10"),
    _type("numeric(8,2)", "0", "-999999.99", "NaN", nth="{n} * 0.25"),
    _type("real", "-0", "0", "1e-45", "NaN", "3.4028235e38", "0.1", nth="{n} / 3.0"),
    _type("float8", "-0", "0", "5e-324", "-Infinity", "0.30000000000000004", nth="{n} / 3.0"),
    _type("money", "-92233720368547758.08", "1234567.89", nth="{n} * 1.01"),
    _type("varchar(12)", *_TEXTS, nth="{n} || ' '"),
    _type("char(12)", *_TEXTS, nth="' ' || {n}"),
    _type("bpchar", "a", "a ", ""),
    _type("name", *_TEXTS, nth="'N' || {n}"),
    _type('"char"', "a", "", "\\", "\\377"),
    _type("bytea", "\\x", "\\x00ff5c000a09", nth="int4send({n})"),
    _type("date", "infinity", "4713-01-01 BC", "5874897-12-31", nth="date '1999-12-20' + {n}"),
    _type("time", "24:00", "00:00:00.000001", nth="time '12:00' + {n} * interval '1 us'"),
    _type("timetz", "24:00+15:59", "01:02:03.456789-00:30:15", "12:00+01", "11:00+00"),
    _type("timestamp", *_INSTANTS, nth=f"timestamp '2026-03-20' + {_STEP}"),
    _type("timestamptz", *_INSTANTS, nth=f"timestamptz '2026-03-20 00:00+00' + {_STEP}"),
    _type("timestamp(3)", "2026-01-01 00:00:00.999", "infinity"),
    _type("interval", "1 day", "24:00", "-1 year 2 days -0.000001 s", "178000000 years", nth=_STEP),
    _type("interval day to second(2)", "1 day 00:00:00.25", "-3 days"),
    _type("uuid", "0" * 32, "f" * 32, nth="md5({n}::text)"),
    _type("json", '{"a": 1,  "a": 2}', "null", ' [1.10,\n"\\u0000"] ', '""'),
    _type(
        "jsonb", "[1.10, null]", "[1.1, null]", "null", '{"\\t": "\\\\"}', nth="'[' || {n} || ']'"
    ),
    _type("jsonpath", "$.a[*] ? (@ > 1.5)", 'strict $."a b"'),
    _type("xml", "<a/>", "text <b>&amp;\t</b>", ""),
    _type("bit(3)", "101", "000"),
    _type("varbit", "", "0", "101010101", nth="{n}::bit(20)"),
    _type("inet", "::1", "192.0.2.1/24", "::ffff:192.0.2.1", nth="inet '2001:db8::' + {n}"),
    _type("cidr", "192.0.2.0/24", "::/0"),
    _type("macaddr", "08:00:2b:01:02:03"),
    _type("macaddr8", "08:00:2b:01:02:03:04:05"),
    _type("point", "(0.1,-0)", "(0.1,1e-9)", "(NaN,Infinity)"),
    _type("line", "{1,-1,0.30000000000000004}", "{2,-2,0.6}"),
    _type("lseg", "[(0,0),(1,1e-300)]"),
    _type("box", "(1,4),(0,0)", "(2,2),(0,0)"),
    _type("path", "[(0,0),(1,1)]", "((0,0),(1,2))"),
    _type("polygon", "((0,0),(1,1),(1,0))", "((1,1),(1,0),(0,0))"),
    _type("circle", "<(0,0),1>", "<(5,5),1>"),
    _type("tsvector", "", "a:1A 'it''s':2 'b\\\\c'"),
    _type("tsquery", "a & !(b | c:*A)", "a <2> b"),
    _type("int4range", "empty", "(,)", "[1,2]", nth="int4range({n}, {n} + 1)"),
    _type("int8range", "[9007199254740993,)", "empty"),
    _type("numrange", "[1.0,2)", "[1.00,2)", "(,0]"),
    _type("daterange", "[2026-04-03,infinity]", "[2026-04-03,)"),
    _type("tsrange", "(2026-04-03 01:02:03.456789,)", "empty"),
    _type("tstzrange", "[2026-04-03 01:02:03+05:30,2027-01-01 00:00+00]", "empty"),
    _type("oid", "0", "4294967295", nth="{n}"),
    _type("xid", "4294967295"),
    _type("xid8", "9007199254740993"),
    _type("cid", "7"),
    _type("tid", "(4294967295,65535)"),
    _type("pg_lsn", "0/0", "FFFFFFFF/FFFFFFFF"),
    _type("pg_snapshot", "10:20:10,14"),
    _type("txid_snapshot", "10:20:"),
    _type("int2vector", "1 2", ""),
    _type("oidvector", "1 2", ""),
    _type("aclitem", "app=r/postgres"),
    _type("refcursor", "a b"),
    _type("regclass", "pg_class"),
    _type("regcollation", '"C"'),
    _type("regconfig", "english"),
    _type("regdictionary", "simple"),
    _type("regnamespace", "public"),
    _type("regoper", "||/"),
    _type("regoperator", "+(int,int)"),
    _type("regproc", "now"),
    _type("regprocedure", "abs(int)"),
    _type("regrole", "app"),
    _type("regtype", "int", "information_schema.yes_or_no"),
    _type("mood", "ok", 'so, "so"', "NULL", " "),
    _type("amount", "1.5", "NaN", nth="{n} + 0.5"),
    _type("label", *_TEXTS, nth="'L' || {n}"),
    _type("pair", "(,)", '(1,"")', '(2,"a,""b"" \\\\")', nth="row({n}, ' ,')"),
    _type('"Nest.ed"', '("(1,x)","{ok,NULL}",infinity)', '("(,)",{},)'),
    _type("floatrange", "[0.1,0.30000000000000004]", "empty"),
]

_SINCE_14 = [
    _type("int4multirange", "{}", "{[1,2),[5,)}"),
    _type("int8multirange", "{[1,2),[5,9007199254740993)}"),
    _type("nummultirange", "{[1.0,2.00)}", "{}"),
    _type("datemultirange", "{[2026-04-03,)}"),
    _type("tsmultirange", '{["2026-04-03 01:02:03.456789",)}'),
    _type("tstzmultirange", '{["2026-04-03 01:02:03+05:30",)}'),
    _type("floatmultirange", "{[0.1,0.2]}"),
]

_LISTS = [
    _type("moods", "{ok,NULL}", "{}"),
    _type("int8[]", "{1}", "[0:0]={1}", nth="array[{n}, null]"),
]

# What a column may be retyped to without losing a value.
WIDER = {
    "smallint": "integer",
    "integer": "bigint",
    "bigint": "numeric",
    "numeric(8,2)": "numeric",
    "real": "float8",
    "varchar(12)": "text",
    "timestamp(3)": "timestamp",
    "bit(3)": "varbit",
    "integer[]": "bigint[]",
    "varchar(12)[]": "text[]",
}


class Catalog:
    """The types of one major version of PostgreSQL."""

    def __init__(self, version):
        scalars = _SCALARS + (_SINCE_14 if version >= 14 else [])
        self.scalars = scalars + _LISTS
        self.arrays = [scalar.array() for scalar in scalars]
        self.keys = [scalar for scalar in self.scalars if scalar.nth]
        self.by_name = {each.name: each for each in self.scalars + self.arrays}

    def any(self, random):
        return random.choice(self.arrays if random.random() < 0.25 else self.scalars)

    def any_key(self, random):
        return random.choice(random.choice([self.keys, [INTEGER, BIGINT, TEXT]]))

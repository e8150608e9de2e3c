#include "common/sqlserver/decode.h"

#include "common/sqlserver/calendar.h"
#include "common/sqlserver/errors.h"
#include "common/sqlserver/types.h"

#include <string.h>
#include <sybdb.h>

#define MONEY_SCALE 4
#define TYPE_UNIQUEIDENTIFIER 36 // sybdb.h has no name for it

__extension__ typedef unsigned __int128 Magnitude;

// DB-Library's data need not be aligned.
typedef union {
    DBTINYINT tiny;
    DBSMALLINT small;
    DBINT integer;
    DBBIGINT big;
    DBREAL real;
    DBFLT8 number;
    DBMONEY money;
    DBNUMERIC numeric;
    DBDATETIME datetime;
    DBDATETIME4 minutes;
    DBDATETIMEALL moment;
    unsigned char bytes[16];
} Value;

static void add_scaled(Buffer *out, bool negative, Magnitude magnitude, size_t scale) {
    char text[UINT8_MAX + 4];
    char *first = text + sizeof text;
    if (negative && magnitude > 0)
        buffer_add_char(out, '-');
    for (size_t digits = 0; magnitude > 0 || digits <= scale; digits++, magnitude /= 10) {
        if (digits == scale && scale > 0)
            *--first = '.';
        *--first = (char)('0' + (int)(magnitude % 10));
    }
    buffer_add(out, first, (size_t)(text + sizeof text - first));
}

static void add_money(Buffer *out, int64_t units) {
    add_scaled(out, units < 0, units < 0 ? -(uint64_t)units : (uint64_t)units, MONEY_SCALE);
}

// A sign, then as many bytes as the precision needs, the highest first.
static void add_numeric(Buffer *out, const DBNUMERIC *numeric) {
    Magnitude magnitude = 0;
    size_t bytes =
        (MIN(numeric->precision, MS_MOST_DIGITS) * 3322 / 1000 + 8) / 8; // 3.322 bits a digit
    for (size_t i = 1; i <= bytes; i++)
        magnitude = magnitude << 8 | numeric->array[i];
    add_scaled(out, numeric->array[0], magnitude, numeric->scale);
}

// The first three groups have their lowest byte first.
static void add_uuid(Buffer *out, const unsigned char *bytes) {
    static const char DIGITS[] = "0123456789abcdef";
    static const int ORDER[] = {3,  2, 1, 0,  -1, 5,  4,  -1, 7,  6,
                                -1, 8, 9, -1, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < COUNT_OF(ORDER); i++) {
        if (ORDER[i] < 0)
            buffer_add_char(out, '-');
        else
            buffer_add(out, (char[]){DIGITS[bytes[ORDER[i]] >> 4], DIGITS[bytes[ORDER[i]] & 0xf]},
                       2);
    }
}

static void add_moment(Buffer *out, Wire__Logical logical, int64_t day, int64_t nanos) {
    int64_t carried = logical == LOGICAL(TIME) ? 0 : nanos / NANOS_A_DAY;
    moment_add(out, logical,
               (Moment){day + carried - MS_DAYS_BEFORE_1970, nanos - carried * NANOS_A_DAY});
}

// A datetimeoffset comes in UTC, with its offset beside it.
static void add_modern(Buffer *out, Wire__Logical logical, const DBDATETIMEALL *moment) {
    add_moment(out, logical, moment->date, (int64_t)moment->time * MS_NANOS_A_STEP);
}

static bool add_fixed(Buffer *out, int type, const Value *value) {
    switch (type) {
    case SYBBIT:
        buffer_add_char(out, value->tiny ? 't' : 'f');
        break;
    case SYBINT1:
        integer_add(out, value->tiny);
        break;
    case SYBINT2:
        integer_add(out, value->small);
        break;
    case SYBINT4:
        integer_add(out, value->integer);
        break;
    case SYBINT8:
        integer_add(out, value->big);
        break;
    case SYBREAL:
        float_add(out, value->real, true);
        break;
    case SYBFLT8:
        float_add(out, value->number, false);
        break;
    case SYBMONEY4:
        add_money(out, value->integer);
        break;
    case SYBMONEY:
        add_money(out, value->money.mnyhigh * ((int64_t)1 << 32) + value->money.mnylow);
        break;
    case SYBDECIMAL:
    case SYBNUMERIC:
        add_numeric(out, &value->numeric);
        break;
    case TYPE_UNIQUEIDENTIFIER:
        add_uuid(out, value->bytes);
        break;
    default:
        return false;
    }
    return true;
}

// The library hands over whatever bytes the server has sent.
static bool is_within_its_day(int type, const Value *value) {
    if (type == SYBDATETIME)
        return value->datetime.dttime >= 0 && value->datetime.dttime <= ms_ticks_of(NANOS_A_DAY);
    bool modern = type == SYBMSDATE || type == SYBMSTIME || type == SYBMSDATETIME2 ||
                  type == SYBMSDATETIMEOFFSET;
    return !modern || value->moment.time <= NANOS_A_DAY / MS_NANOS_A_STEP;
}

static bool add_temporal(Buffer *out, int type, const Value *value) {
    switch (type) {
    case SYBDATETIME4:
        add_moment(out, LOGICAL(TIMESTAMP), value->minutes.days,
                   value->minutes.minutes * MS_NANOS_A_MINUTE);
        break;
    case SYBDATETIME:
        add_moment(out, LOGICAL(TIMESTAMP), value->datetime.dtdays,
                   ms_nanos_of(value->datetime.dttime));
        break;
    case SYBMSDATE:
        add_modern(out, LOGICAL(DATE), &value->moment);
        break;
    case SYBMSTIME:
        add_modern(out, LOGICAL(TIME), &value->moment);
        break;
    case SYBMSDATETIME2:
        add_modern(out, LOGICAL(TIMESTAMP), &value->moment);
        break;
    case SYBMSDATETIMEOFFSET:
        add_modern(out, LOGICAL(INSTANT), &value->moment);
        break;
    default:
        return false;
    }
    return true;
}

// FreeTDS passes the text of a UTF-8 collation on unchecked.
static const char *add_text(Buffer *out, Span text) {
    if (utf8_is_valid(text)) {
        buffer_add_span(out, text);
        return NULL;
    }
    for (size_t size = 0; text.size > 0; text = (Span){text.data + size, text.size - size}) {
        size = utf8_step(text);
        buffer_add(out, size ? text.data : "?", MAX(size, 1));
        size = MAX(size, 1);
    }
    return ms_flaw_of(SYBEICONVI);
}

const char *ms_decode(Buffer *out, int type, Span data) {
    if (type == SYBCHAR || type == SYBTEXT || type == SYBNTEXT || type == SYBNVARCHAR)
        return add_text(out, data);
    if (type == SYBBINARY || type == SYBIMAGE) {
        bytes_add(out, data);
        return NULL;
    }
    Value value;
    memset(&value, 0, sizeof value);
    memcpy(&value, data.data, MIN(data.size, sizeof value));
    if (!is_within_its_day(type, &value))
        return "a time is not within its day";
    bool known = add_fixed(out, type, &value) || add_temporal(out, type, &value);
    return known ? NULL : "a value is an sql_variant or of a CLR type";
}

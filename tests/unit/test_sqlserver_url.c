#include "common/sqlserver/connection.h"
#include "common/sqlserver/url.h"
#include "tests/unit/support.h"

#include <string.h>

static MsUrl url_of(const char *text) {
    MsUrl url;
    ASSERT_OK(ms_url_parse(test_arena(), text, &url));
    return url;
}

TEST(a_sqlserver_url_is_taken_apart_and_unescaped) {
    MsUrl url = url_of("sqlserver://corp%5Capp:p%40:%2F%25+@[::1]:1500/my%20db");
    ck_assert_str_eq(url.user, "corp\\app");
    ck_assert_str_eq(url.password, "p@:/%+");
    ck_assert_str_eq(url.host, "::1");
    ck_assert_int_eq(url.port, 1500);
    ck_assert_str_eq(url.database, "my db");
    ck_assert_int_eq(url_of("sqlserver://app@db.example/shop").port, 1433);
}

TEST(a_sqlserver_url_never_checks_less_than_it_seems_to) {
    ck_assert_int_eq(url_of("sqlserver://a@h/d?sslrootcert=/ca.pem").tls, MS_TLS_VERIFY_FULL);
    ck_assert_str_eq(url_of("sqlserver://a@h/d?sslmode=verify-ca").authorities, "system");
    ASSERT_FAILS(ms_check_url("sqlserver://a@h/d?sslmode=require&sslrootcert=/ca.pem"),
                 "would ignore");
    ASSERT_FAILS(ms_check_url("sqlserver://a@h/d?encrypt=true"), "sslmode=verify-full");
    ASSERT_FAILS(ms_check_url("sqlserver://a@h/d?sslmode=verify"), "unknown sslmode");
    ASSERT_FAILS(ms_check_url("sqlserver://a@h/d?sslrootcert=/a%0Aencryption=off"), "no path");
    ASSERT_FAILS(ms_check_url("sqlserver://a@h/d?sslrootcert=ca.pem"), "absolute");
}

TEST(a_malformed_sqlserver_url_is_refused_without_its_password) {
    const char *const wrong[][2] = {
        {"sqlserver://a:x@secret@h/d", "stray"},
        {"sqlserver://a:x/secret@h/d", "stray"},
        {"sqlserver://a:x@secret/y@h/d", "stray"},
        {"sqlserver://a:secret/d", "no user"},
        {"sqlserver://a:secret%@h/d", "escape"},
        {"sqlserver://a:secret%00@h/d", "escape"},
        {"sqlserver://a:secret%ff@h/d", "UTF-8"},
        {"sqlserver://a:secret@h", "no database"},
        {"sqlserver://a:secret@/d", "host"},
        {"sqlserver://a:secret@[::1/d", "host"},
        {"sqlserver://a:secret@h;x/d", "host"},
        {"sqlserver://a:secret@h:65536/d", "port"},
        {"sqlserver://a:secret@h:1x/d", "port"},
        {"sqlserver://a:secret@h\\express/d", "TCP port"},
        {"sqlserver://a@h/d?password=secret", "unknown parameter"},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        const char *text = error_text(ms_check_url(wrong[i][0]));
        ASSERT_HAS(text, wrong[i][1]);
        ck_assert(!strstr(text, "secret"));
    }
}

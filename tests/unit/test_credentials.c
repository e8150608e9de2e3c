#include "common/credentials.h"
#include "tests/unit/support.h"

#include <string.h>
#include <sys/stat.h>

static Credentials written(void) {
    Credentials credentials = {.name = "shop", .role = ROLE_SOURCE};
    uint8_t hub_secret[KEY_SIZE];
    key_pair_new(credentials.hub_key, hub_secret);
    key_pair_new(credentials.public_key, credentials.secret_key);
    ASSERT_OK(credentials_write("a.cred", &credentials));
    return credentials;
}

// Reads the file after putting `text` in place of its end, from `from` on.
static Error *read_altered(const char *from, const char *text) {
    const char *content = read_file("a.cred");
    int kept = (int)(strstr(content, from) - content);
    write_file("b.cred", span_of(arena_format(test_arena(), "%.*s%s", kept, content, text)));
    Credentials credentials;
    return credentials_read("b.cred", ROLE_SOURCE, &credentials);
}

TEST(credentials_come_back_from_a_file_that_only_its_owner_reads) {
    umask(0);
    Credentials wanted = written();
    Credentials found;
    ASSERT_OK(credentials_read("a.cred", ROLE_SOURCE, &found));
    ck_assert_str_eq(found.name, "shop");
    ck_assert_mem_eq(found.hub_key, wanted.hub_key, KEY_SIZE);
    ck_assert_mem_eq(found.public_key, wanted.public_key, KEY_SIZE);
    ck_assert_mem_eq(found.secret_key, wanted.secret_key, KEY_SIZE);
    struct stat status;
    ck_assert_int_eq(stat("a.cred", &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0600);
}

TEST(an_existing_file_is_never_overwritten) {
    Credentials credentials = written();
    const char *before = read_file("a.cred");
    credentials.role = ROLE_TARGET;
    ASSERT_FAILS(credentials_write("a.cred", &credentials), "usage: a.cred already exists");
    ck_assert_str_eq(read_file("a.cred"), before);
}

TEST(credentials_of_another_role_are_refused) {
    Credentials credentials = written();
    ASSERT_FAILS(credentials_read("a.cred", ROLE_TARGET, &credentials),
                 "holds the credentials of the source shop; hint: use a file that `rowcast enroll "
                 "target` wrote");
}

TEST(a_damaged_key_is_refused_without_being_shown) {
    written();
    const char *error = error_text(read_altered("secret_key", "secret_key = abcdef0123\n"));
    ASSERT_HAS(error, "the credentials in b.cred are damaged");
    ck_assert_ptr_null(strstr(error, "abcdef"));
    ASSERT_FAILS(read_altered("secret_key", ""), "lacks secret_key");
}

TEST(a_newer_format_is_refused_as_such_whatever_it_holds) {
    written();
    ASSERT_FAILS(read_altered("version", "version = 2\ncertificate = x\n"), "b.cred has format 2");
}

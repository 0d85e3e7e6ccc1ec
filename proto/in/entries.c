#include "proto/in/entries.h"

#include "proto/in/number.h"

enum { LONGEST_NUMBER = 400, TALLIED_LINES = 2000 };

static bool is_padding(uint8_t byte, char separator)
{
    return byte == ' ' || (byte == '\t' && separator != '\t');
}

static bool starts_remark(const gm_cursor *in)
{
    return gm_starts_with(*in, "# ") || gm_starts_with(*in, "// ");
}

/* Moves past the closing quote. False if there is none. */
static bool take_quoted(gm_cursor *in, gm_cursor *entry)
{
    for (const uint8_t *at = in->at + 1; (at = memchr(at, '"', (size_t)(in->end - at))); at += 2) {
        if (at + 1 == in->end || at[1] != '"') {
            *entry = gm_span(in->at + 1, at);
            in->at = at + 1;
            return true;
        }
    }
    return false;
}

gm_entry_end gm_take_entry(gm_cursor *in, char separator, gm_cursor *entry)
{
    while (in->at < in->end && is_padding(*in->at, separator))
        in->at++;
    const uint8_t *start = in->at;
    gm_cursor quoted = {0};
    *entry = gm_span(start, start);
    if (gm_starts_with(*in, "\"") && !take_quoted(in, &quoted))
        return GM_OPEN_QUOTE;
    while (in->at < in->end && !gm_is_line_end(*in->at) &&
           !(separator == ' ' ? gm_is_blank(*in->at) : *in->at == (uint8_t)separator))
        in->at++;
    *entry = gm_trimmed(gm_span(start, in->at));
    if (quoted.at && entry->end == quoted.end + 1)
        *entry = gm_trimmed(quoted);

    while (separator == ' ' && in->at < in->end && gm_is_blank(*in->at))
        in->at++;
    gm_cursor rest = gm_span(in->at, in->end), line;
    if (in->at < in->end && !gm_is_line_end(*in->at) && !starts_remark(in)) {
        in->at += separator != ' ';
        return GM_MORE_ENTRIES;
    }
    gm_next_line(&rest, &line);
    in->at = rest.at;
    return GM_LAST_ENTRY;
}

static bool starts_spreadsheet_error(gm_cursor text)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
    if (gm_left(&text) < 2 || text.at[0] != '#' || text.at[1] < 'A')
        return false;
    for (size_t i = 0; i < GM_COUNT_OF(errors); i++)
        if (gm_starts_with(text, errors[i]))
            return true;
    return false;
}

bool gm_take_comment_mark(gm_cursor *row)
{
    gm_cursor rest = *row;
    while (rest.at < rest.end && gm_is_blank(*rest.at))
        rest.at++;
    if (starts_spreadsheet_error(rest) ||
        !(gm_take(&rest, "#") || gm_take(&rest, "//") || gm_take(&rest, "%")))
        return false;
    *row = rest;
    return true;
}

static bool means_missing(gm_cursor entry)
{
    static const char *const words[] = {"NA", "N/A", "<NA>", "null", "none", "\\N", "-", "?"};
    for (size_t i = 0; i < GM_COUNT_OF(words); i++)
        if (gm_equals(entry, words[i]))
            return true;
    /* Microsoft's C library prints 1.#QNAN, -1.#IND and 1.#INF. */
    gm_take(&entry, "-");
    return gm_starts_with(entry, "1.#") || starts_spreadsheet_error(entry);
}

/* A number in ASCII, with an underscore for each space or apostrophe that parts thousands. */
typedef struct {
    char text[LONGEST_NUMBER + 1];
    size_t marks[2]; /* How many points and commas. */
    int last_mark;   /* Which of them comes last. */
} plain_number;

static bool make_plain(gm_cursor entry, plain_number *plain)
{
    static const struct {
        const char *written;
        char plain;
    } spellings[] = {
        {"\xe2\x88\x92", '-'},
        {"\xe2\x80\x93", '-'},
        {"\xc2\xa0", '_'},
        {"\xe2\x80\xaf", '_'},
        {"\xe2\x80\x89", '_'},
        {"\xe2\x80\x99", '_'},
        {"\xa0", '_'},
        {"'", '_'},
        {" ", '_'},
        {"\t", '_'},
        {"\xef\xbb\xbf", '_'},
        {"\xe2\x80\x8b", '_'},
        {"D", 'e'},
        {"d", 'e'},
    };
    size_t length = 0;
    plain->marks[0] = plain->marks[1] = 0;
    plain->last_mark = 0;
    while (entry.at < entry.end && !gm_starts_with(entry, " #")) {
        size_t i = gm_is_digit(*entry.at) ? GM_COUNT_OF(spellings) : 0;
        while (i < GM_COUNT_OF(spellings) && !gm_take(&entry, spellings[i].written))
            i++;
        char byte = (char)(i < GM_COUNT_OF(spellings) ? spellings[i].plain : *entry.at++);
        if (length == LONGEST_NUMBER || byte == '\0')
            return false;
        if (byte == '.' || byte == ',')
            plain->marks[plain->last_mark = byte == ',']++;
        if (byte != '_' || length)
            plain->text[length++] = byte;
    }
    while (length && plain->text[length - 1] == '_')
        length--;
    plain->text[length] = '\0';
    return true;
}

/* Whether the whole part is 1 to 3 digits and then groups of 3, each after `mark`. */
static bool is_grouped_by(const char *text, char mark)
{
    const char *digits = "0123456789";
    text += *text == '-' || *text == '+';
    size_t lead = strspn(text, digits);
    if (lead < 1 || lead > 3 || text[0] == '0' || text[lead] != mark)
        return false;
    for (text += lead; *text == mark && strspn(text + 1, digits) == 3;)
        text += 4;
    return !strchr(text, mark) && (*text == '\0' || *text == '.' || *text == ',');
}

/* What the number's own spelling says parts its thousands: 0 for nothing, or '?' if its one mark might. */
static char group_mark_of(const plain_number *plain)
{
    char last = ".,"[plain->last_mark];
    if (strchr(plain->text, '_'))
        return '_';
    if (plain->marks[!plain->last_mark])
        return ".,"[!plain->last_mark];
    if (plain->marks[plain->last_mark] > 1)
        return last;
    return is_grouped_by(plain->text, last) ? '?' : 0;
}

static bool read_plain(const plain_number *plain, char group_mark, double *number)
{
    if (group_mark && !is_grouped_by(plain->text, group_mark))
        return false;
    uint8_t bare[LONGEST_NUMBER + 1], *end = bare;
    for (const char *at = plain->text; *at; at++) {
        /* A comma without a digit on each side is a separator. */
        if (*at == ',' && !(at > plain->text && gm_is_digit((uint8_t)at[-1]) && gm_is_digit((uint8_t)at[1])))
            return false;
        if (*at != group_mark)
            *end++ = (uint8_t)(*at == ',' ? '.' : *at);
    }
    return end > bare && gm_scan_number(bare, end, '.', number) == end;
}

gm_entry_kind gm_read_entry(gm_cursor text, const gm_notation *notation, double *number)
{
    if (notation->mark == '.' && gm_left(&text) && gm_scan_number(text.at, text.end, '.', number) == text.end)
        return GM_NUMBER_ENTRY;
    *number = gm_null();
    if (means_missing(text))
        return GM_NUMBER_ENTRY;
    plain_number plain;
    if (!make_plain(text, &plain))
        return GM_WORD_ENTRY;
    if (plain.text[0] == '\0')
        return GM_EMPTY_ENTRY;
    char group_mark = group_mark_of(&plain), written = ".,"[plain.last_mark];
    if (group_mark == '?' && written != notation->mark && !notation->grouped)
        return GM_UNCLEAR_ENTRY;
    if (group_mark == '?')
        group_mark = (char)(written == notation->mark ? 0 : written);
    if (read_plain(&plain, group_mark, number))
        return GM_NUMBER_ENTRY;
    *number = gm_null();
    return GM_WORD_ENTRY;
}

static size_t skip_digits(gm_cursor *in)
{
    const uint8_t *start = in->at;
    while (in->at < in->end && gm_is_digit(*in->at))
        in->at++;
    return (size_t)(in->at - start);
}

/* 2024-05-01, 1.5.2024 and 2024-05, and a version such as 1.2.3. */
static bool starts_date(gm_cursor text)
{
    size_t first = skip_digits(&text);
    if (first < 1 || first > 4 || !gm_left(&text) || (*text.at != '-' && *text.at != '.'))
        return false;
    uint8_t mark = *text.at++;
    size_t second = skip_digits(&text);
    return second >= 1 && second <= 2 && (gm_left(&text) ? *text.at == mark : first == 4 && mark == '-');
}

size_t gm_count_numerals(gm_cursor text)
{
    size_t count = 0, stars = 0;
    bool has_fraction = gm_contains(text, "."); /* Else stars are a banner's. */
    while (text.at < text.end) {
        double number;
        if (*text.at && strchr(" \t,;|\"", *text.at)) {
            text.at++;
        } else if (gm_take(&text, "*")) {
            stars += !gm_starts_with(text, "*");
        } else if (starts_date(text) || !(text.at = gm_scan_number(text.at, text.end, '.', &number))) {
            return 0;
        } else {
            count++;
        }
    }
    return has_fraction && count ? count + stars : count;
}

void gm_tally_marks(gm_mark_tally *tally, gm_cursor entry)
{
    plain_number plain;
    double number;
    if (!make_plain(entry, &plain))
        return;
    char group_mark = group_mark_of(&plain), last = ".,"[plain.last_mark];
    if (group_mark == '?') {
        tally->unclear[plain.last_mark]++;
    } else if (read_plain(&plain, group_mark, &number) && isfinite(number)) {
        if (group_mark == '.' || group_mark == ',')
            tally->groups[group_mark == ',']++;
        if (plain.marks[plain.last_mark] && last != group_mark)
            tally->fractions[plain.last_mark]++;
        else
            tally->wholes++;
    }
}

bool gm_choose_mark(gm_notation *notation, const gm_mark_tally *tally, char given)
{
    size_t for_point = tally->fractions[0] + tally->groups[1],
           for_comma = tally->fractions[1] + tally->groups[0];
    bool comma = for_comma > for_point, clear = true;
    /* 1,234 beside 567 is as likely thousands, but for the semicolons that go with decimal commas. */
    if (!given && !for_point && !for_comma && tally->unclear[1])
        comma = clear = !tally->unclear[0] && (!tally->wholes || notation->separator == ';');
    notation->mark = (char)(given ? given : comma ? ',' : '.');
    notation->grouped = given || tally->groups[!comma];
    return clear;
}

gm_notation gm_notation_under_header(gm_cursor head, char given)
{
    gm_notation notation = {.separator = ' ', .mark = '.'};
    gm_mark_tally tally = {0};
    size_t lines = 0;
    bool any_comma = gm_contains(head, ",");
    for (gm_cursor line; any_comma && lines < TALLIED_LINES && gm_next_line(&head, &line);) {
        gm_skip_spaces(&line);
        /* Only rows with a comma count, so faces do not, and a file with none keeps its points. */
        if (!gm_contains(line, ",") || !(gm_is_digit(*line.at) || *line.at == '-'))
            continue;
        for (int i = 0; i < 3; i++)
            gm_tally_marks(&tally, gm_next_word(&line));
        lines++;
    }
    if (lines)
        gm_choose_mark(&notation, &tally, given);
    return notation;
}

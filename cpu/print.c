/* Threads print spans of a table, whose lengths nobody knows beforehand, and pack them into one block as
 * they finish. The rope puts them back in order. */
#include <stdatomic.h>

#include "cpu/digits.h"
#include "cpu/queue.h"

enum { SPAN = 8192 };

typedef struct {
    const gm_table *table;
    char *text; /* Room for the worst case. The pages that stay untouched cost nothing. */
    atomic_size_t used;
    gm_piece *pieces;
} printing;

GM_INLINE char *put_items(char *to, const gm_table *table, size_t first, size_t end)
{
    size_t element = first / table->column_count, left_in_row = table->row_length - first % table->row_length;
    uint32_t column = (uint32_t)(first % table->column_count);
    for (size_t i = first; i < end; i++) {
        gm_item item = gm_table_item(table, i, column, element, --left_in_row == 0);
        to = gm_put_item(to, table, &item);
        if (left_in_row == 0)
            left_in_row = table->row_length;
        if (++column == table->column_count) {
            column = 0;
            element++;
        }
    }
    return to;
}

/* A row's last item has its own separator, so it goes the general way. */
GM_INLINE char *put_json_array(char *to, const gm_table *table, size_t first, size_t end)
{
    while (first < end) {
        size_t last = GM_MIN(first + table->row_length - first % table->row_length, end) - 1;
        for (size_t count; first < last; first += count) {
            count = GM_MIN((size_t)DIGITS_RUN, last - first);
            char *quickly = put_numbers(to, &table->columns[0][first], count, table->decimals[0]);
            to = quickly ? quickly : put_items(to, table, first, first + count);
        }
        to = put_items(to, table, last, ++first);
    }
    return to;
}

GM_INLINE void print_span_body(void *context, size_t part)
{
    printing *whole = context;
    const gm_table table = *whole->table;
    size_t first = part * SPAN, end = GM_MIN(first + SPAN, table.items);
    char text[SPAN * GM_ITEM_ROOM + DIGITS_SLACK];
    char *to = table.style == GM_TABLE_JSON && table.column_count == 1
                   ? put_json_array(text, &table, first, end)
                   : put_items(text, &table, first, end);
    size_t size = (size_t)(to - text);
    char *packed = whole->text + atomic_fetch_add(&whole->used, size);
    whole->pieces[part] = (gm_piece){.bytes = memcpy(packed, text, size), .size = size};
}

CPU_VECTORISED(print_span, print_span_body)

void cpu_print(gm_queue *queue, const gm_table *table, gm_rope *rope)
{
    gm_workers *workers = cpu_settle(queue);
    size_t spans = gm_divide_up(table->items, SPAN);
    printing whole = {.table = table};
    whole.text = gm_alloc_host(queue, table->items * GM_ITEM_ROOM);
    whole.pieces = gm_alloc(queue, spans * sizeof(gm_piece));
    if (!whole.pieces)
        return;
    gm_workers_run(workers, spans, print_span, &whole);
    for (size_t i = 0; i < spans && gm_queue_ok(queue); i++)
        gm_rope_borrow(rope, whole.pieces[i].bytes, whole.pieces[i].size, &queue->error);
    gm_free(queue, whole.pieces);
}

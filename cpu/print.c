/* Threads print spans of a table, whose lengths nobody knows beforehand, and pack them into one block as
 * they finish. The rope puts them back in order. */
#include <stdatomic.h>

#include "cpu/digits.h"
#include "cpu/queue.h"

/* A round has as many spans as would fit at their longest. */
enum { SPAN = 4096, FEWEST_SPANS = 32, MOST_SPANS = 256 };

typedef struct {
    const gm_printout *table;
    size_t first_span;
    char *text;
    atomic_size_t used;
    gm_piece *pieces;
} printing;

GM_INLINE char *put_items(char *to, const gm_printout *table, size_t first, size_t end)
{
    size_t element = first / table->column_count, left_in_row = table->row_length - first % table->row_length;
    uint32_t column = (uint32_t)(first % table->column_count);
    for (size_t i = first; i < end; i++) {
        gm_item item = gm_printout_item(table, i, column, element, --left_in_row == 0);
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
GM_INLINE char *put_json_array(char *to, const gm_printout *table, size_t first, size_t end)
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
    const gm_printout table = *whole->table;
    size_t first = (whole->first_span + part) * SPAN, end = GM_MIN(first + SPAN, table.items);
    char text[SPAN * GM_ITEM_ROOM + DIGITS_SLACK];
    char *to = table.style == GM_PRINT_JSON && table.column_count == 1
                   ? put_json_array(text, &table, first, end)
                   : put_items(text, &table, first, end);
    size_t size = (size_t)(to - text);
    char *packed = whole->text + atomic_fetch_add(&whole->used, size);
    whole->pieces[part] = (gm_piece){.bytes = memcpy(packed, text, size), .size = size};
}

CPU_VECTORISED(print_span, print_span_body)

void cpu_print(gm_queue *queue, const gm_printout *table, gm_rope *rope)
{
    cpu_queue *own = (cpu_queue *)queue;
    size_t spans = gm_divide_up(table->items, SPAN),
           worst = GM_MIN(table->items, (size_t)SPAN) * GM_ITEM_ROOM;
    gm_piece pieces[MOST_SPANS];
    for (size_t count, done = 0; done < spans && gm_queue_ok(queue); done += count) {
        count = GM_MIN(spans - done, (size_t)MOST_SPANS);
        if (own->text_room < GM_MIN(count, (size_t)FEWEST_SPANS) * worst) {
            own->text_room = count * worst;
            if (!(own->text = gm_alloc_host(queue, own->text_room)))
                return;
        }
        count = GM_MIN(count, own->text_room / worst);
        printing round = {.table = table, .first_span = done, .text = own->text, .pieces = pieces};
        cpu_spread(queue, table->items, count, print_span, &round);
        if (!gm_may_go_on(&queue->error))
            return;
        own->text += round.used;
        own->text_room -= round.used;
        for (size_t i = 0; i < count && gm_queue_ok(queue); i++)
            gm_rope_borrow(rope, pieces[i].bytes, pieces[i].size, &queue->error);
    }
}

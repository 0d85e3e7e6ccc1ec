/* bench/bare_client.c: the least that any client must do for a request. usage: bare_client PORT TARGET FILE
 * For each line of input it posts the file, from memory, and prints the milliseconds and the answer's size.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROOM = 64 << 20, HEAD_ROOM = 4096 };

static char upload[ROOM], answer[ROOM];

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* The size of a 200's body, or 0. */
static size_t receive(int connection)
{
    size_t filled = 0;
    const char *gap = NULL;
    while (!gap) {
        ssize_t count = recv(connection, answer + filled, HEAD_ROOM - filled, 0);
        if (count <= 0)
            return 0;
        filled += (size_t)count;
        gap = memmem(answer, filled, "\r\n\r\n", 4);
    }
    const char *length = memmem(answer, filled, "Content-Length:", 15);
    size_t size = length ? strtoul(length + 15, NULL, 10) : 0, end = (size_t)(gap + 4 - answer) + size;
    bool ok = memcmp(answer, "HTTP/1.1 200", 12) == 0 && end <= ROOM &&
              (filled == end ||
               recv(connection, answer + filled, end - filled, MSG_WAITALL) == (ssize_t)(end - filled));
    return ok ? size : 0;
}

int main(int count, char **arguments)
{
    FILE *file = count == 4 ? fopen(arguments[3], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(upload, 1, sizeof upload, file);
    fclose(file);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(arguments[1], NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        return 1;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));

    for (char line[16]; fgets(line, sizeof line, stdin);) {
        double start = milliseconds();
        dprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n",
                arguments[2], size);
        size_t received = send(connection, upload, size, 0) == (ssize_t)size ? receive(connection) : 0;
        if (!received)
            return 1;
        printf("%f %zu\n", milliseconds() - start, received);
        fflush(stdout);
    }
    return 0;
}

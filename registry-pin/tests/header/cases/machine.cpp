// Runs the cases of NVIDIA's headers on the host, one thread after another, and writes their logs to
// standard output.
#include CASES

#include <stdio.h>

static int running;

int thread_number() { return running; }

void print_text(const char* text) { fputs(text, stdout); }

void print_marked(Mark mark, unsigned long long value) {
    putchar(char(mark));
    fwrite(&value, sizeof value, 1, stdout);
}

int main() {
    cases_for_one_thread();
    for (running = 0; running < threads_of_the_block; running++) cases_for_a_block();
}

/* A failed assert prints and then loops for ever, as GBDK's does. */
#include "bugs.h"

void __assert(const char *expression, const char *function, const char *file, unsigned int line)
{
    framestep_printf("%s is false in %s (%s:%u)", expression, function, file, line);
    show_text("ASSERT FAILED       ");
    for (;;)
        ;
}

/* Symbols that Rust's standard library expects of Microsoft's C runtime, and MinGW's lacks. */

/* A panic's type descriptor points at this table, and nothing calls through it. */
void *type_info_vtable[1] __asm__("\"??_7type_info@@6B@\"");

/* Marks a program that uses floating point. */
int _fltused;

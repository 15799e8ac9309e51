/* A shared library that is not a plugin. */

const int something_else = 1;

package model

// The kinds of node, for the tests that also need the interpreter.
var ExprTags, RowSetTags = exprTags, rowSetTags

package server

var bitmapCommands []command

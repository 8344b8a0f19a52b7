package server

var hllCommands []command

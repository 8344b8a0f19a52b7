package server

var setCommands []command

package server

var listCommands []command

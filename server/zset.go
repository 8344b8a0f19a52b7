package server

var zsetCommands []command

package server

var hashCommands []command

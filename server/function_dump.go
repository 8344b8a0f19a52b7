package server

import (
	"errors"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/rdb"
)

func cmdFunctionDump(c *call) error {
	var libraries engine.Libraries
	err := c.scope().Keys().Read(func(v engine.View) error {
		libraries = v.Libraries()
		return nil
	})
	w := rdb.NewPayloadWriter(rdb.Portable)
	for _, library := range libraries {
		w.Library(library.Source)
	}
	return c.reply.bulk(w.Payload(), err)
}

func cmdFunctionRestore(c *call) error {
	payload, policy := c.args.next(), appendLibraries
	switch {
	case c.args.left() > 1:
		return c.subcommandSyntax()
	case c.args.accept("REPLACE"):
		policy = replaceLibraries
	case c.args.accept("FLUSH"):
		policy = flushLibraries
	case c.args.more() && !c.args.accept("APPEND"):
		return refusal("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	switch sources, err := rdb.ReadLibraries(payload); {
	case err == nil:
		return c.reply.ok(c.installLibraries(sources, policy))
	case errors.Is(err, rdb.ErrFooter):
		return err
	case errors.Is(err, errors.ErrUnsupported):
		return refusal("ERR given type is not a function")
	}
	return refusal("ERR Failed loading library payload")
}

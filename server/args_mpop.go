package server

import "time"

// mpop reads "numkeys key... end [COUNT count]", which LMPOP and ZMPOP share.
func mpop[End any](a *arguments, readEnd func(*arguments) End) (keys []string, end End, count int) {
	keys, count = a.take(a.atLeast(1, refusal("ERR numkeys should be greater than 0"))), 1
	end = readEnd(a)
	if a.left() > 1 && a.accept("COUNT") {
		count = a.atLeast(1, refusal("ERR count should be greater than 0"))
	}
	return keys, end, count
}

// blockingMPop is mpop after a timeout, which Redis reads last.
func blockingMPop[End any](a *arguments, readEnd func(*arguments) End) (keys []string, end End, count int, timeout time.Duration) {
	a.at = 2
	if keys, end, count = mpop(a, readEnd); a.end() == nil {
		a.at = 1
		timeout = a.timeout()
		a.at = len(a.all)
	}
	return keys, end, count, timeout
}

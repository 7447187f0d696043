// Package bench measures the real syncset binary against real servers:
//
//	make build && go test ./test/bench -bench . -benchtime 1x
package bench

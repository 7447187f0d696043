package lab

import (
	"context"
	"os"
	"path/filepath"
)

// Simulator is a running test/simulator.
type Simulator struct {
	Program
	address string
	ca      []byte
}

// StartSimulator builds and runs it, and keeps its files in dir.
func StartSimulator(ctx context.Context, dir string) (s *Simulator, err error) {
	path, err := Build(ctx, "test/simulator")
	if err != nil {
		return nil, err
	}
	s = &Simulator{Program: Program{LogFile: filepath.Join(dir, "simulator.log")}}
	if s.address, err = FreeAddress(); err != nil {
		return nil, err
	}
	ca := filepath.Join(dir, "simulator.crt")
	if s.process, err = startProcess(s.LogFile, nil, path, "-address="+s.address, "-ca="+ca); err != nil {
		return nil, err
	}
	return s, s.process.await(ctx, func(ctx context.Context) (err error) {
		if s.ca, err = os.ReadFile(ca); err == nil {
			_, err = s.Cluster("probe").Get(ctx, "/version")
		}
		return err
	})
}

// Cluster is empty when it is first used.
func (s *Simulator) Cluster(name string) Endpoint {
	return Endpoint{Name: name, URL: "https://" + s.address + "/" + name, CA: s.ca, Token: "any"}
}

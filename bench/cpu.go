package main

import (
	"os"

	"github.com/prometheus/procfs"
)

// cpuTime says where the machine's processor time went, in seconds.
type cpuTime struct {
	server, postgres, generator float64
	// idle includes waiting for the disk, and total is the time of all cores.
	idle, total float64
}

// readCPU returns the time used so far. Outside Linux it is all zero.
func readCPU(server, postmaster int) cpuTime {
	var used cpuTime
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		stat, err := process.Stat()
		if err != nil {
			continue // it has just ended
		}
		switch {
		case stat.PID == server:
			used.server = stat.CPUTime() + timeOfEndedChildren(stat)
		case stat.PID == os.Getpid():
			used.generator = stat.CPUTime()
		case postmaster != 0 && (stat.PID == postmaster || stat.PPID == postmaster):
			used.postgres += stat.CPUTime() + timeOfEndedChildren(stat)
		}
	}
	if proc, err := procfs.NewDefaultFS(); err == nil {
		stat, _ := proc.Stat()
		cores := stat.CPUTotal
		used.idle = cores.Idle + cores.Iowait
		used.total = used.idle + cores.User + cores.Nice + cores.System + cores.IRQ + cores.SoftIRQ + cores.Steal
	}
	return used
}

func timeOfEndedChildren(stat procfs.ProcStat) float64 {
	const ticksPerSecond = 100
	return float64(stat.CUTime+stat.CSTime) / ticksPerSecond
}

// plus returns t with so many times other added to it.
func (t cpuTime) plus(times float64, other cpuTime) cpuTime {
	return cpuTime{
		server:    t.server + times*other.server,
		postgres:  t.postgres + times*other.postgres,
		generator: t.generator + times*other.generator,
		idle:      t.idle + times*other.idle,
		total:     t.total + times*other.total,
	}
}

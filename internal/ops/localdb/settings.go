//go:build unix

package localdb

import (
	"fmt"

	"parley/internal/ops/disk"
)

// socketHere is relative to the cluster's folder, where the server works.
const socketHere = "."

// settings go on the command line, so an upgrade of Parley brings new ones to
// an old cluster and no file can turn off the ones that protect data.
func settings(dir string, throwaway bool) []string {
	sharedBuffers, maxWAL := "256MB", int64(2048)
	if throwaway {
		sharedBuffers, maxWAL = "32MB", 256
	}
	if space, err := disk.Measure(dir); err == nil {
		maxWAL = min(maxWAL, space.WAL()>>20)
	}
	return []string{
		"--cluster_name=parley",
		"--listen_addresses=",
		"--port=" + port,
		"--unix_socket_directories=" + socketHere,
		"--unix_socket_permissions=0700",

		"--fsync=on",
		"--synchronous_commit=on",
		"--full_page_writes=on",

		"--shared_buffers=" + sharedBuffers,
		fmt.Sprintf("--max_wal_size=%dMB", maxWAL),
		fmt.Sprintf("--min_wal_size=%dMB", min(maxWAL, 80)),
		"--max_connections=200",
		"--jit=off",

		// Even a terse error quotes values ("invalid input syntax for type
		// uuid: ..."), so errors go to the client alone. For this setting
		// "log" ranks above "error" and below "fatal".
		"--log_min_messages=log",
		"--log_min_error_statement=panic",
		"--log_error_verbosity=terse",
		"--log_statement=none",
		"--log_min_duration_statement=-1",
		"--log_parameter_max_length=0",
		"--log_parameter_max_length_on_error=0",
		"--log_checkpoints=off",
		"--log_destination=stderr",
		"--logging_collector=off",
	}
}

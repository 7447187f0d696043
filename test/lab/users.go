package lab

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
)

// Users has the group of each user that all of kcp knows. None has any rights to begin with.
var Users = map[string]string{"syncset": "controllers", "olga": "operators", "alice": "consumers", "bob": "consumers"}

// As returns a kcp endpoint with the credentials of one of [Users].
func (l *Lab) As(user string, e Endpoint) (Endpoint, error) {
	if e.Token = l.Tokens[user]; e.Token == "" {
		return e, fmt.Errorf("this kcp has no user %s; if `make serve` started it, start that again", user)
	}
	return e, nil
}

// writeUsers gives each user a token, and writes them after any further lines for a server to read.
func (l *Lab) writeUsers(path string, lines ...string) error {
	l.Tokens = map[string]string{}
	for user := range Users {
		l.Tokens[user] = rand.Text()
		lines = append(lines, strings.Join([]string{l.Tokens[user], user, user, Users[user]}, ","))
	}
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

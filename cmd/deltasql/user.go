package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/deltasql/deltasql/internal/engine/rights"
	"github.com/deltasql/deltasql/internal/pgwire/users"
)

func maintainUsers(args []string) error {
	action, names := "", 1
	if len(args) > 0 {
		action = args[0]
	}
	flags := newFlags("user " + action + " NAME --users FILE [flags]")
	if action == "list" {
		flags, names = newFlags("user list --users FILE"), 0
	} else if action != "add" && action != "remove" {
		return misuse("usage: deltasql user add|remove|list [NAME] --users FILE")
	}
	path := flags.String("users", "", "the users `file`")
	var granted rights.Rights
	if action == "add" {
		flags.StringSliceVar(&granted.Read, "read", nil, "the `schemas` that the user may read; * is all, and the --allow prefixes")
		flags.StringSliceVar(&granted.Write, "write", nil, "the `schemas` that the user may read and write")
		flags.BoolVar(&granted.Admin, "admin", false, "give every right")
	}
	if err := parseFlags(flags, args[1:], names); err != nil {
		return err
	}
	if *path == "" {
		return misuse("--users must name the users file")
	}
	file, err := users.Load(*path)
	if action == "add" && errors.Is(err, fs.ErrNotExist) {
		file, err = users.File{}, nil
	}
	if err != nil {
		return err
	}
	name := flags.Arg(0)
	switch action {
	case "list":
		for _, name := range slices.Sorted(maps.Keys(file)) {
			fmt.Printf("%q\tadmin=%t\tread=%q\twrite=%q\n", name, file[name].Admin, file[name].Read, file[name].Write)
		}
		return nil
	case "remove":
		if _, ok := file[name]; !ok {
			return fmt.Errorf("there is no user %q in %s", name, *path)
		}
		delete(file, name)
	default:
		if file[name], err = newUser(file[name], granted); err != nil {
			return err
		}
	}
	return file.Save(*path)
}

// newUser keeps an existing user's rights when none are given, so that add also changes a password.
func newUser(user users.User, granted rights.Rights) (users.User, error) {
	if granted.Admin || len(granted.Read)+len(granted.Write) > 0 {
		user.Rights = granted
	} else if user.Verifier == "" {
		return user, misuse("give the user rights with --read, --write or --admin")
	}
	password, err := readPassword()
	if err != nil {
		return user, err
	}
	if password == "" {
		return user, errors.New("the password is empty; type it, or pipe it to standard input")
	}
	user.Verifier, err = users.NewVerifier(password)
	return user, err
}

func readPassword() (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		lines := bufio.NewScanner(os.Stdin)
		lines.Scan()
		return lines.Text(), lines.Err()
	}
	fmt.Fprint(os.Stderr, "Password: ")
	defer fmt.Fprintln(os.Stderr)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}

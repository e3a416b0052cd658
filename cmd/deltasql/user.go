package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/server/users"
)

func maintainUsers(args []string) error {
	action, names := "", 1
	if len(args) > 0 {
		action = args[0]
	}
	flags := newFlags("user " + action + " NAME --users FILE [flags]")
	if action == "list" {
		flags = newFlags("user list --users FILE")
		names = 0
	} else if action != "add" && action != "remove" {
		return misuse("usage: deltasql user add|remove|list [NAME] --users FILE")
	}
	path := flags.String("users", "", "the users `file`")
	var given rightsFlags
	if action == "add" {
		given.add(flags)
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
		if name == "" {
			return misuse("the user's name is empty")
		}
		if file[name], err = newUser(file[name], given); err != nil {
			return err
		}
	}
	return file.Save(*path)
}

type rightsFlags struct {
	flags       *pflag.FlagSet
	read, write []string
	admin       bool
}

func (f *rightsFlags) add(flags *pflag.FlagSet) {
	f.flags = flags
	flags.StringArrayVar(&f.read, "read", nil, "the `schemas` that the user may read, separated by commas; * is all, and the --allow prefixes")
	flags.StringArrayVar(&f.write, "write", nil, "the `schemas` that the user may read and write")
	flags.BoolVar(&f.admin, "admin", false, "give every right")
}

func (f *rightsFlags) changed() bool {
	return slices.ContainsFunc([]string{"read", "write", "admin"}, f.flags.Changed)
}

func (f *rightsFlags) rights() (granted rights.Rights, err error) {
	granted.Admin = f.admin
	if granted.Read, err = rights.ParseSchemas(f.read); err != nil {
		return granted, misuse("--read: %w", err)
	}
	if granted.Write, err = rights.ParseSchemas(f.write); err != nil {
		return granted, misuse("--write: %w", err)
	}
	if !granted.Admin && len(granted.Read)+len(granted.Write) == 0 {
		return granted, misuse("give the user rights with --read, --write or --admin; to leave them none, remove the user and add them again")
	}
	return granted, nil
}

// newUser keeps an existing user's rights when none are given, so that add also changes a password.
// A new user then has only what is granted.
func newUser(user users.User, given rightsFlags) (users.User, error) {
	if given.changed() {
		granted, err := given.rights()
		if err != nil {
			return user, err
		}
		user.Rights = granted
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

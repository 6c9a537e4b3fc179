package listener

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/fault"
)

// Config says where to listen. The zero value is a free port on 127.0.0.1.
type Config struct {
	Host string
	Port int
	// AllowedHosts, when not empty, are the only names that a Host header may carry on a bind beyond loopback.
	AllowedHosts []string
	// PublicHost is one more name that a Host header may carry, on any bind.
	PublicHost string
	// AllowedOrigins are those whose web pages may send requests, as browsers spell them.
	AllowedOrigins []string
	// Linkable lets a link on any page open this server in a tab, whose content that page cannot read.
	Linkable bool
}

// Resolve takes the host and port from flags, then from MCP_HOST and MCP_PORT.
// An empty host and a nil port were not given.
func Resolve(host string, port *int) (Config, error) {
	config := Config{Host: host}
	var err error
	if host == "" {
		if config.Host, err = Setting("MCP_HOST"); err != nil {
			return Config{}, err
		}
	}
	if port != nil {
		config.Port = *port
	} else if config.Port, err = portSetting(); err != nil {
		return Config{}, err
	}
	allowed, err := Setting("MCP_ALLOWED_HOSTS")
	config.AllowedHosts = strings.FieldsFunc(allowed, func(r rune) bool { return r == ',' || r == ' ' })
	if allowed != "" && len(config.AllowedHosts) == 0 {
		return Config{}, badSetting("MCP_ALLOWED_HOSTS", "MCP_ALLOWED_HOSTS names no host",
			"List host names with commas between them, or unset it.")
	}
	return config, err
}

// Setting returns an environment variable, or "" when it is unset. A blank one is an error, never a silent default.
func Setting(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if value = strings.TrimSpace(value); set && value == "" {
		return "", badSetting(name, name+" is set but blank", "Give it a value, or unset it.")
	}
	return value, nil
}

func portSetting() (int, error) {
	text, err := Setting("MCP_PORT")
	if text == "" {
		return 0, err
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, badSetting("MCP_PORT", fmt.Sprintf("MCP_PORT is %q, which is not a port", text),
			"Set it to a number from 0 to 65535, or unset it.")
	}
	return int(port), nil
}

func badSetting(name, message, action string) error {
	return fault.New(fault.ConfigurationInvalid, message, action).With("settings", []string{name})
}

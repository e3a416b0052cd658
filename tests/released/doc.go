// Package released opens a warehouse and a users file that release 0.1.0 wrote. They are never made again.
package released

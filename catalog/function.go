package catalog

// Function is the definition of a SQL function.
type Function struct {
	Body       string   `json:"body"`
	SearchPath []string `json:"searchPath"`
}

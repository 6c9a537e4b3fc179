package tools

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/envbuild"
)

const operationUpgrade = "environment_upgrade"

func init() {
	register(about{
		name: operationUpgrade, title: "Upgrade a bundle",
		description: "Writes a bundle again with this release, offline, keeping its name, settings and tool names. " +
			"Each task keeps its name and prompt and is proven again; tasks.failures lists any that no longer hold. " +
			"Use it on a bundle from an earlier rea, or one whose model.json is damaged. " +
			"The old bundle is not changed.",
	}, upgradeBundle)
}

type upgradeInput struct {
	BundleDirectory string `json:"bundle_directory" jsonschema_description:"The absolute path of the old bundle."`
	OutputDirectory string `json:"output_directory" jsonschema_description:"An absolute path that does not exist, in a directory that does."`
	PackageTarball  string `json:"package_tarball,omitempty" jsonschema_description:"As for export_environment_bundle."`
	DryRun          bool   `json:"dry_run,omitempty" jsonschema_description:"Check and report, and write nothing."`
}

func upgradeBundle(ctx context.Context, c call, in upgradeInput) (*envbuild.Report, error) {
	err := cmp.Or(requireAbsolute(in.BundleDirectory, operationUpgrade, "bundle_directory"),
		checkOutputDirectory(operationUpgrade, in.OutputDirectory),
		absoluteIfGiven(in.PackageTarball, operationUpgrade, "package_tarball"))
	if err != nil {
		return nil, err
	}
	return envbuild.Upgrade(ctx, in.BundleDirectory, envbuild.Output{
		Directory: in.OutputDirectory, PackageTarball: in.PackageTarball, DryRun: in.DryRun,
		Progress: c.steps(),
	})
}

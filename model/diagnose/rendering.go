package diagnose

import (
	"fmt"
	"strings"

	"hrtop/model"
	"hrtop/model/values"
)

// describeRendering describes a failure that occurred before any object was applied.
func (e *explanationBuilder) describeRendering() {
	e.FaultDomain, e.advice = e.getChangedInput(), correctInGitAdvice
	switch e.Kind {
	case model.TemplateError:
		e.describeTemplate()
	case model.ValuesInvalid:
		e.describeValues()
	case model.ChartUnusable:
		e.FaultDomain = model.FaultInChart
		e.clause = joinClause(e.Detail)
		e.advice = "Pick another version of the chart, or correct it."
	case model.PostRenderFailed:
		e.clause = joinClause("the rendered manifest does not get through post-rendering", e.Detail)
		e.advice = "Correct the chart's YAML, or spec.postRenderers, in Git."
		if strings.Contains(e.Detail, "already defined") {
			e.clause = joinClause("a rendered object has a key twice", e.Detail)
			e.advice = "Helm alone lets that pass, but Flux does not. Remove one of the two from the template, or " +
				"from the values if they add it."
		}
	case model.TooLarge:
		e.FaultDomain = model.FaultInChart
		e.clause = joinClause(e.formatObject()+" exceeds Kubernetes' size limit of 1 MiB", e.Field)
		e.advice = "Make the chart smaller: list unused files in .helmignore, or move CRDs to a release of their own."
	}
}

func (e *explanationBuilder) describeTemplate() {
	e.clause = joinClause("template "+e.Object.Name, e.Field, e.Detail)
	nilPrefix := findNilPrefix(e.Field, e.Detail)
	if nilPrefix != "" {
		e.clause = fmt.Sprintf("template %s reads %s, but %s is not set (nil pointer)",
			e.Object.Name, e.Field, nilPrefix)
	}
	switch path, inValues := strings.CutPrefix(strings.TrimPrefix(e.Field, "$"), ".Values."); {
	case inValues:
		e.FaultDomain = model.FaultInValues
		e.Field = path
		e.edit = formatValuesEdit(path, "# set or correct this")
	case nilPrefix != "":
		e.advice = "Set it in the values that the template is reading there. A list in the values replaces the " +
			"chart's own, with the defaults of its items."
	case e.part.RejectedByChart && e.analysis.ValuesChanged:
		e.FaultDomain = model.FaultInValues
		e.advice = "Give the chart what it asks for in Git, or go back to what worked:"
	case e.part.RejectedByChart:
		e.FaultDomain = model.FaultInValues
		e.advice = "Give the chart what it asks for, in Git:"
		e.edit = []string{"spec:", "  values:", "    # " + joinClause(e.Detail)}
	}
}

// findNilPrefix returns the prefix of a template expression that evaluated to nil, or "" for any other error.
func findNilPrefix(expression, detail string) string {
	dotIndex := strings.LastIndex(detail, ".")
	if !strings.HasPrefix(detail, "nil pointer evaluating") || dotIndex < 0 {
		return ""
	}
	return expression[:max(0, strings.LastIndex(expression+".", detail[dotIndex:]+"."))]
}

func (e *explanationBuilder) describeValues() {
	e.FaultDomain = model.FaultInValues
	if e.hr.GetMissingPrerequisite() != model.NeedsValues {
		e.clause = joinClause("the values do not match the chart's schema", e.Field, e.Detail)
		if e.Field != "" && e.Field != "(root)" {
			e.edit = formatValuesEdit(e.Field, "# correct this")
		}
		if e.getChangedInput() == model.FaultInChart {
			e.FaultDomain = model.FaultInChart
			e.advice = "Its new version rejects values that worked before. Stay on the old one, or adapt them in Git."
		}
		return
	}
	e.clause = joinClause("the values from "+e.formatObject()+" do not parse", e.Detail)
	e.advice = "Correct that object."
	for _, entry := range e.hr.Spec.ValuesFrom {
		matches := entry.Kind == e.Object.Kind && entry.Name == e.Object.Name &&
			strings.Contains(e.hr.GetCondition(model.Ready).Message, "'"+values.Source{ValuesRef: entry}.Key()+"'")
		if matches && entry.TargetPath != "" && !entry.Literal {
			e.FaultDomain, e.Field = model.FaultInSpec, entry.TargetPath
			e.clause = joinClause(
				"the value for targetPath "+entry.TargetPath+" from "+e.formatObject()+
					" is parsed like helm --set, where a comma starts another value",
				e.Detail,
			)
			e.advice = "Have Flux take it as it is, or put it in quotes on an older Flux:"
			e.edit = []string{
				"spec:", "  valuesFrom:", "    - kind: " + entry.Kind, "      name: " + entry.Name,
				"      targetPath: " + entry.TargetPath, "      literal: true",
			}
		}
	}
}

// formatValuesEdit formats a dotted values path as YAML lines of a HelmRelease spec.
func formatValuesEdit(path, comment string) []string {
	lines := []string{"spec:", "  values:"}
	for i, key := range strings.Split(path, ".") {
		lines = append(lines, strings.Repeat("  ", i+2)+key+":")
	}
	lines[len(lines)-1] += "  " + comment
	return lines
}
